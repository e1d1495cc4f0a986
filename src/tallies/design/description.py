"""What each raw column of a model is, for effects and plots."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tallies.design.state import Learned
from tallies.formula.expressions import quoted
from tallies.formula.parsing import Model


@dataclass(frozen=True)
class Variable:
    """A raw column as the training data had it.

    Attributes:
        kind: A column that is both a predictor and a group has the predictor's kind.
        levels: The labels, with the reference level first; none for a numeric column. The other
            attributes are only for numeric ones.
    """

    kind: Literal["numeric", "categorical", "group"]
    levels: tuple[str, ...] = ()
    low: float = np.nan
    high: float = np.nan
    mean: float = np.nan
    sd: float = np.nan
    two_valued: bool = False


def describe_variable(name: str, model: Model, learned: Learned) -> Variable:
    text = quoted(name)
    users = [factor for factor in model.factors if name in factor.expression.names]
    coded = [f for f in users if f.expression.text == text and learned.levels_of(model, f)]
    if text in learned.moments and not coded and (users or text not in learned.levels):
        (each,) = learned.moments[text]
        return Variable("numeric", (), each.low, each.high, each.mean, each.sd(), each.two_valued)
    labels = learned.levels[text].labels
    if coded and (contrast := coded[0].contrast):
        declared = contrast.levels or labels
        reference = declared[contrast.reference_among(name, declared)]
        labels = tuple(dict.fromkeys(each for each in (reference, *declared) if each in labels))
    return Variable("categorical" if users else "group", labels)
