"""Each question's shares of the levels, from a column for each question."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import gammaincinv, ndtr
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from tallies.answers.estimates.contrasts import Cell
from tallies.answers.estimates.result import BAND, Estimates
from tallies.answers.presentation import Shown, names_in
from tallies.answers.quantity import or_above, score_measure, scores_of
from tallies.answers.words import Measure, Words
from tallies.arrays import Floats, Integers, Seed, generator
from tallies.design import Table, label_of
from tallies.errors import InputError, unknown
from tallies.families.supports import RatingSupport
from tallies.families.supports.labels import level_values, positions
from tallies.formula.expressions import named
from tallies.parallel.threads import one_blas_thread
from tallies.regression.priors.defaults import PRIOR_RATINGS
from tallies.surveys.sentences import OUTCOME, QUESTION, QuestionSpeaker
from tallies.tables.inputs import notes_on
from tallies.tables.sample import in_one_part
lazy from tallies.surveys.figure import draw_survey

DRAWS, MOST_CELLS = 4000, 3000
FAR = 10  # a gap between numbers on a scale, such as parts the code -9 from 1


@dataclass(frozen=True, eq=False, repr=False)
class Survey(Shown):
    """The posterior of every question's shares, in the order of the questions.

    Attributes:
        levels: The scale, from lowest to highest.
        answers: How many gave each level, by question.
        notes: What a reader must know.
    """

    levels: tuple[str, ...]
    answers: pd.DataFrame
    notes: tuple[str, ...]
    _draws: Floats = field(repr=False)  # (draw, question, level)
    _scores: Floats = field(repr=False)

    @property
    def score(self) -> Estimates:
        """Each question's mean score."""
        return self._of(self._scores, score_measure(OUTCOME, self._scores))

    def at_least(self, level: Any) -> Estimates:
        """Each question's share of answers at this level or above."""
        if label_of(level) not in self.levels:
            raise unknown("level", label_of(level), self.levels)
        first = self.levels.index(label_of(level))
        measure = Measure("probability of {}", OUTCOME, True, or_above(self.levels, first))
        return self._of(1.0 * (np.arange(len(self.levels)) >= first), measure)

    @property
    def shares(self) -> Estimates:
        """Each question's share of each level."""
        score, levels = self.score, level_values(self.levels).tolist()
        cells = [cell._replace(level=level) for cell in score.cells for level in levels]
        measure = Measure(RatingSupport.quantity, OUTCOME, True)
        draws = self._draws.reshape(len(self._draws), -1)
        speaker = replace(score.speaker, measure=measure)
        return Estimates(draws, "shares", cells, speaker, leads=(score,))

    def summary(self, mass: float = 0.95) -> pd.DataFrame:
        """From the highest score down: the number of `answers`, the score and each level's share.

        The score has `median`, `lower` and `upper`. The shares are posterior means.
        """
        shares = pd.DataFrame(self._draws.mean(axis=0), self.answers.index, self.answers.columns)
        parts = [self.answers.sum(axis=1).rename("answers"), self.score.summary(mass)[BAND], shares]
        order = np.argsort(-parts[1]["median"].to_numpy(), kind="stable")
        return pd.concat(parts, axis=1).iloc[order]

    def plot(self, *, ax: Axes | None = None) -> Figure:
        """Diverging bars, sorted by score, with each score and its 95% interval beside them."""
        return draw_survey(self.summary(), self.levels, ax)

    def _of(self, weights: Floats, measure: Measure) -> Estimates:
        cells = [Cell(((QUESTION, each),)) for each in self.answers.index]
        speaker = QuestionSpeaker(measure, Words((QUESTION,)), averaged=False)
        return Estimates(self._draws @ weights, "survey", cells, speaker)

    def _parts(self) -> tuple[str, pd.DataFrame, Iterable[str]]:
        heading = f"Each question's {self.score.quantity}, with 95% equal-tailed intervals"
        return heading.replace(f" for {OUTCOME}", ""), self.summary().iloc[:, :4], self.notes


def survey(
    data: Any,
    questions: Sequence[str],
    *,
    levels: Sequence[Any] | None = None,
    scores: Any = None,
    labels: Mapping[str, str] | None = None,
    rng: Seed = None,
) -> Survey:
    """Estimate many questions on one scale, from a row for each respondent.

    Each question's shares have a Dirichlet posterior of their own. A blank answer is left out of
    that question alone. Contrasts of questions allow for the same people having answered them.

    Args:
        data: A pandas, polars or Arrow table, or a dict of columns.
        questions: The columns that hold the answers.
        levels: The scale from lowest to highest, where the data do not carry its order.
        scores: A number for each level. By default the levels themselves, or else 1, 2, ...
        labels: Other names for the questions.
        rng: A seed or a NumPy Generator.
    """
    names = names_in(questions)
    if not names:
        raise InputError("questions is empty; name the columns that hold the answers.")
    table = Table.read(data, names)
    answered = {name: Table.read(table, [name]).complete() for name in names}
    if blank := [name for name, each in answered.items() if not len(each)]:
        raise InputError(f"Nobody answered {blank[0]!r}. Leave it out of questions.")
    scale, notes = _scale(answered, levels)
    if len(names) * len(scale) > MOST_CELLS:
        raise InputError(f"Questions × levels may be up to {MOST_CELLS:,}. Take them in parts.")
    index = pd.Index(list(map(Words().updated(labels).title, names)), name=QUESTION)
    if index.has_duplicates:
        raise InputError(f"Two questions would be called {index[index.duplicated()][0]!r}.")
    cells = [
        at * len(scale) + positions(named(name), scale, each).astype(np.intp)
        for at, (name, each) in enumerate(answered.items())
    ]
    people = np.hstack([np.asarray(each.origin) for each in answered.values()])
    counts, draws = _posterior(people, np.hstack(cells), (len(names), len(scale)), generator(rng))
    if blanks := len(table) * len(names) - len(people):
        notes.append(f"Blank answers, {blanks:,} in all, are left out of their own questions.")
    answers = pd.DataFrame(counts.astype(int), index, level_values(scale).tolist())
    return Survey(scale, answers, (*notes_on(data), *notes), draws, scores_of(scale, scores))


def _scale(answered: Mapping[str, Table], levels: Any) -> tuple[tuple[str, ...], list[str]]:
    """The levels that were given, or that the columns declare, or that all answers show."""
    support = RatingSupport()
    columns = [table.columns[name] for name, table in answered.items()]
    declared = {each.labels for each in columns if each.kind == "ordered"}
    if levels is not None or len(declared) == 1:
        return support.checked_levels(declared.pop() if levels is None else levels), []
    used = [each.coded[1][code] for each in columns for code in np.unique(each.coded[0])]
    pooled = in_one_part(Table.read({"the questions": used}, ["the questions"]))
    learned, notes = support.learn(named("the questions"), pooled)
    _refuse_strays(learned.levels or (), answered)
    return learned.levels or (), notes


def _refuse_strays(scale: tuple[str, ...], answered: Mapping[str, Table]) -> None:
    """One code such as 99 would join the scale, and its prior would move every question's score."""
    values = level_values(scale)
    if values.dtype == object or len(values) < 4:
        return
    gaps = np.diff(values)
    at = int(gaps.argmax())
    if gaps[at] < FAR or 2 * gaps[at] <= gaps.sum():
        return
    stray = min(scale[at + 1 :], scale[: at + 1], key=len)[0]
    name = next(name for name, table in answered.items() if stray in table.labels(name)[1])
    raise InputError(
        f"{name!r} holds {stray}, far from the other answers. If that is a code for no answer, "
        f"make it missing (in a file, --missing {stray}). If it is on the scale, give levels."
    )


@one_blas_thread()
def _posterior(
    people: Integers, cells: Integers, shape: tuple[int, int], rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The counts, and draws of the shares.

    A Dirichlet's shares are independent gammas over their sum. With a gamma weight for each person,
    two cells' gammas have the number of people in both as their covariance. Correlated normal
    scores give them nearly that, and leave each question's own posterior exact.
    """
    size = shape[0] * shape[1]
    chose = csr_array((np.ones(len(cells)), (people, cells)), (people.max() + 1, size))
    together = (chose.T @ chose).toarray()
    counts = together.diagonal().copy()
    shapes = counts + min(1, PRIOR_RATINGS / shape[1])
    np.fill_diagonal(together, shapes)
    scores = rng.standard_normal((DRAWS, size)) @ np.linalg.cholesky(together).T / np.sqrt(shapes)
    gammas = gammaincinv(shapes, ndtr(scores)).reshape(DRAWS, *shape)
    return counts.reshape(shape), gammas / gammas.sum(axis=-1, keepdims=True)
