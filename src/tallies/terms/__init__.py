"""Terms with a prior of their own: a file for each kind, and the registry that formulas read."""

from tallies.errors import FormulaError
from tallies.formula import parsing
from tallies.formula.term_calls import Use
from tallies.terms.autoregression import Autoregression
from tallies.terms.base import Term
from tallies.terms.monotonic import Monotonic
from tallies.terms.smooth import Smooth
from tallies.terms.spatial import Spatial
from tallies.terms.walk import RandomWalk

TERMS: dict[str, type[Term]] = {
    "ar1": Autoregression,
    "mo": Monotonic,
    "rw": RandomWalk,
    "s": Smooth,
    "spatial": Spatial,
}


def parse_model(
    formula: str, further: tuple[parsing.Further, ...] = (), *, intercept: bool = False
) -> parsing.Formulas:
    """Read a model's formulas. With `intercept`, the mean has one even under `0 +`."""
    if not isinstance(formula, str):
        kind = type(formula).__name__
        raise FormulaError(f"The formula must be text such as 'y ~ x', not {kind}.")
    return parsing.read_model(formula, further, intercept, tuple(TERMS.items()))


def columns_used(formula: str, further: tuple[parsing.Further, ...] = ()) -> dict[str, Use]:
    """The columns that the formulas read, each marked "number", "label" or "either"."""
    return dict(parse_model(formula, further).columns)
