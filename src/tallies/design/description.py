"""What each raw column of a model is, for effects and plots."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tallies.design.state import Learned
from tallies.formula.dates import OfDates
from tallies.formula.expressions import quoted
from tallies.formula.parsing import Formulas
from tallies.tables.column import label_of
from tallies.terms.base import Term


@dataclass(frozen=True)
class Variable:
    """A raw column as the training data had it.

    Attributes:
        kind: A column that is both a predictor and a group has the predictor's kind. A "time" holds
            dates or a series' steps, and an "index" only names the areas or series of a term.
        levels: The labels, with the reference level first; none for a numeric column, and the
            two ends for a time. The other attributes are only for numbers.
    """

    kind: Literal["numeric", "categorical", "group", "time", "index"]
    levels: tuple[str, ...] = ()
    low: float = np.nan
    high: float = np.nan
    mean: float = np.nan
    sd: float = np.nan
    two_valued: bool = False


def describe_variable(
    name: str, model: Formulas, learned: Learned, terms: Sequence[Term]
) -> Variable:
    text = quoted(name)
    subjects = [term for term in terms if name in term.subject.names]
    if _is_time(name, model, learned, subjects):
        return _time(text, learned)
    users = [factor for factor in model.factors if name in factor.expression.names]
    coded = [f for f in users if f.expression.text == text and learned.levels_of(model, f)]
    ordered = [term for term in subjects if term.levels and term.subject.text == text]
    if (
        text in learned.moments
        and not coded
        and not ordered
        and (users or subjects or text not in learned.levels)
    ):
        (each,) = learned.moments[text]
        return Variable("numeric", (), each.low, each.high, each.mean, each.sd(), each.two_valued)
    if ordered and not coded:
        return Variable(ordered[0].role or "categorical", ordered[0].levels)
    labels = learned.levels[text].labels
    if coded and (contrast := coded[0].contrast):
        declared = contrast.levels or labels
        reference = declared[contrast.reference_among(name, declared)]
        labels = tuple(dict.fromkeys(each for each in (reference, *declared) if each in labels))
    if users or subjects:
        return Variable("categorical", labels)
    return Variable("index" if any(name in term.names for term in terms) else "group", labels)


def _is_time(name: str, model: Formulas, learned: Learned, subjects: Sequence[Term]) -> bool:
    if any(term.role == "time" for term in subjects):
        return True
    parts = [part for each in model.variables for part in each.walk() if isinstance(part, OfDates)]
    dated = any(name in part.names for part in parts) or any(x.state.get("dated") for x in subjects)
    return dated and quoted(name) not in learned.moments


def _time(text: str, learned: Learned) -> Variable:
    if text not in learned.moments:
        labels = learned.levels[text].labels
        return Variable("time", (labels[0], labels[-1]))
    (each,) = learned.moments[text]
    ends = label_of(each.low), label_of(each.high)
    return Variable("time", ends, each.low, each.high, each.mean, each.sd())
