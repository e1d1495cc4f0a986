"""Each question's shares of the levels, from a column for each question."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from tallies.answers.estimates.contrasts import Cell
from tallies.answers.estimates.result import BAND, Estimates
from tallies.answers.presentation import Shown, names_in
from tallies.answers.quantity import or_above, score_measure, scores_of
from tallies.answers.words import Measure, Words
from tallies.arrays import Floats, Integers, Seed, generator
from tallies.design import Table, label_of
from tallies.design.sheet import Sheet
from tallies.distributions.categories import level_weight
from tallies.errors import InputError, listing, unknown
from tallies.families.supports import RatingSupport
from tallies.families.supports.labels import level_values, positions
from tallies.formula.expressions import named
from tallies.parallel.threads import one_blas_thread
from tallies.surveys.reading import answered, likely_questions, scale_of
from tallies.surveys.sentences import OUTCOME, QUESTION, QuestionSpeaker
from tallies.tables.inputs import column_names, notes_on
lazy from tallies.surveys.figure import draw_survey

DRAWS, MOST_CELLS = 4000, 3000


@dataclass(frozen=True, eq=False, repr=False)
class Survey(Shown):
    """The posterior of every question's shares, in the order of the questions.

    Attributes:
        levels: The scale, from lowest to highest.
        answers: How many gave each level, by question and any `by`.
        notes: What a reader must know.
    """

    levels: tuple[str, ...]
    answers: pd.DataFrame
    notes: tuple[str, ...]
    _draws: Floats = field(repr=False)  # (draw, question, level)
    _scores: Floats = field(repr=False)
    _words: Words = field(repr=False)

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
        question = pd.factorize(self.answers.index.get_level_values(0))[0]
        sizes, medians = parts[0].to_numpy(), parts[1]["median"].to_numpy()
        overall = np.bincount(question, sizes * medians) / np.bincount(question, sizes)
        order = np.argsort(-overall[question], kind="stable")
        return pd.concat(parts, axis=1).iloc[order]

    def plot(self, *, ax: Axes | None = None) -> Figure:
        """Diverging bars, sorted by score, with each score and its 95% interval beside them."""
        return draw_survey(self.summary(), self.levels, ax)

    def _of(self, weights: Floats, measure: Measure) -> Estimates:
        keys = self.answers.index.to_frame().to_dict("records")
        cells = [Cell(tuple((str(name), x) for name, x in each.items())) for each in keys]
        words = Words((QUESTION,), (OUTCOME,)).joined(self._words)
        speaker = QuestionSpeaker(measure, words, averaged=False)
        return Estimates(self._draws @ weights, "survey", cells, speaker)

    def _parts(self) -> tuple[str, pd.DataFrame, Iterable[str]]:
        heading = f"Each question's {self.score.quantity}, with 95% equal-tailed intervals"
        return heading.replace(f" for {OUTCOME}", ""), self.summary().iloc[:, :4], self.notes


def survey(
    data: Any,
    questions: Sequence[str] | None = None,
    *,
    by: str | None = None,
    levels: Sequence[Any] | None = None,
    scores: Any = None,
    labels: Mapping[str, str] | None = None,
    rng: Seed = None,
) -> Survey:
    """Estimate many questions on one scale, from a row for each respondent.

    Each question's shares have a Dirichlet posterior of their own. A blank, or an answer such as
    "Don't know", is left out of that question alone. Contrasts of questions allow for the same
    people having answered them.

    Args:
        data: A pandas, polars or Arrow table, or a dict of columns.
        questions: The columns that hold the answers. By default, those that hold the words of a
            standard scale or of `levels`.
        by: A column, such as a department, within whose values to estimate each question.
        levels: The scale from lowest to highest, where the data do not carry its order.
        scores: A number for each level. By default the levels themselves, or else 1, 2, ...
        labels: Other names for the questions.
        rng: A seed or a NumPy Generator.
    """
    scale = None if levels is None else RatingSupport().checked_levels(levels)
    names = likely_questions(data, scale) if questions is None else names_in(questions)
    if not names:
        raise InputError("questions is empty; name the columns that hold the answers.")
    if by in (QUESTION, "level"):
        raise InputError(f"by is {by!r}, which names a part of the result. Rename that column.")
    table = Table.read(data, names)
    answers, notes = answered(table, names, scale)
    if scale is None:
        scale, assumed = scale_of(answers)
        notes = assumed + notes
    if questions is None and (rest := [x for x in column_names(data) if x not in (*names, by)]):
        notes.insert(0, f"These columns were not taken as questions: {listing(rest)}.")
    words = Words(() if by is None else (by,), tuple(names)).updated(labels)
    index = pd.Index(list(map(words.title, names)), name=QUESTION)
    if index.has_duplicates:
        raise InputError(f"Two questions would be called {index[index.duplicated()][0]!r}.")
    group: Integers = np.zeros(len(table), np.intp)
    count = 1
    if by is not None:
        group, groups = Sheet.read(data, {"by": by}).labels("by")
        index = pd.MultiIndex.from_product([index, groups], names=[QUESTION, by])
        count = len(groups)
    people = [np.asarray(each.origin) for each in answers.values()]
    present, row = np.unique(
        np.hstack([at * count + group[own] for at, own in enumerate(people)]), return_inverse=True
    )
    if len(present) * len(scale) > MOST_CELLS:
        raise InputError(
            f"Questions × {'groups × ' * (count > 1)}levels may be up to {MOST_CELLS:,}. Take them "
            "in parts."
        )
    level = np.hstack([positions(named(name), scale, each) for name, each in answers.items()])
    cells, shape = row * len(scale) + level.astype(np.intp), (len(present), len(scale))
    counts, draws = _posterior(np.hstack(people), cells, shape, generator(rng))
    given = pd.DataFrame(counts.astype(int), index[present], level_values(scale).tolist())
    return Survey(scale, given, (*notes_on(data), *notes), draws, scores_of(scale, scores), words)


@one_blas_thread()
def _posterior(
    people: Integers, cells: Integers, shape: tuple[int, int], rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The counts, and draws of the shares.

    A Dirichlet's shares are independent gammas over their sum. With a gamma weight for each person,
    two cells' gammas have the number of people in both as their covariance. Put in the order of
    correlated normal scores they have nearly that, and each question's own posterior stays exact.
    """
    size = shape[0] * shape[1]
    chose = csr_array((np.ones(len(cells)), (people, cells)), (people.max() + 1, size))
    together = (chose.T @ chose).toarray()
    counts = together.diagonal().copy()
    shapes = counts + level_weight(shape[1])
    np.fill_diagonal(together, shapes)
    scores = np.linalg.cholesky(together) @ rng.standard_normal((size, DRAWS))
    gammas = np.sort(rng.gamma(shapes[:, None], size=scores.shape))
    np.put_along_axis(scores, scores.argsort(), gammas, axis=1)
    gammas = scores.T.reshape(DRAWS, *shape)
    return counts.reshape(shape), gammas / gammas.sum(axis=-1, keepdims=True)
