"""What other tools call the parameters, so that an error can say what to write here."""

from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from inspect import signature
from typing import Any

from tallies.errors import InputError, unknown

# For each of our names, the others that hold the same number wherever a distribution has ours.
_SAME = {
    "a": "alpha shape1",
    "alpha": "a concentration",
    "b": "beta shape2",
    "components": "comp_dists dists",
    "concentration": "kappa nu phi precision theta",
    "cutpoints": "a c thresholds",
    "decay": "nu",
    "df": "nu",
    "eta": "phi",
    "loc": "location mean mu",
    "lower": "lb low",
    "meanlog": "mu",
    "p": "mean mu prob probs theta",
    "mean": "loc mu",
    "rate": "beta lam lambda lambda_",
    "scale": "s sigma",
    "sd": "scale sigma std",
    "sdlog": "s sigma",
    "trials": "N n size total_count",
    "upper": "high ub",
    "weights": "p probs w",
}
_RECIPROCAL = "rate=1 / {}"
_PRECISION = "sd=1 / sqrt({})"
# Where a name means something else, or another number, in one distribution.
# None marks a name that looks like one of ours, and has no counterpart.
_SPECIAL = {
    "Beta": {"p": "mean=", "prob": "mean=", "var": "sd=sqrt(var)", "scale": None, "loc": None},
    "ComPoisson": dict.fromkeys(["dispersion", "phi"], "decay=1 / {}") | {"rate": None},
    "Exponential": dict.fromkeys(["mean", "mu", "scale"], _RECIPROCAL)
    | {"beta": "rate= if beta is a rate, as in Stan, or rate=1 / beta if it is the mean"},
    "Gamma": dict.fromkeys(["scale", "theta"], _RECIPROCAL)
    | dict.fromkeys(["a", "alpha", "concentration", "k"], "shape=")
    | dict.fromkeys(["b", "lam", "lambda", "lambda_"], "rate=")
    | {"loc": None},
    "GammaPoisson": dict.fromkeys(["k", "n", "phi", "r", "size", "theta"], "shape=")
    | dict.fromkeys(["p", "prob"], "mean=shape * (1 - {0}) / {0}")
    | dict.fromkeys(["lam", "lambda", "lambda_", "rate"], "mean=")
    | dict.fromkeys(["loc", "s", "sigma"])
    | {"alpha": "shape= for PyMC's alpha, or shape=1 / alpha for statsmodels'"},
    "HalfNormal": {"sd": "scale=", "tau": "scale=1 / sqrt(tau)"},
    "Hurdle": {"psi": "zero=1 - psi", "hu": "zero="},
    "LKJ": {"concentration": "eta="},
    "LogNormal": {"scale": "meanlog=log(scale) for SciPy's scale, or sdlog= for NumPyro's"}
    | dict.fromkeys(["mean", "sd"], "{0}log=, which is the {0} of the logarithm, not of the value"),
    "Normal": dict.fromkeys(["precision", "tau"], _PRECISION)
    | dict.fromkeys(["var", "variance"], "sd=sqrt({})"),
    "Poisson": dict.fromkeys(["mean", "mu"], "rate=") | {"beta": None},
}


def misnamed(kind: str, given: Iterable[str], ours: Sequence[str]) -> InputError:
    """The error for names that a kind of distribution does not have, with ours for each."""
    sentences = []
    for name in given:
        if advice := _translation(kind, name, ours):
            sentences.append(f"Unknown parameter {name!r} of {kind}. Write {advice}.")
        else:
            sentences.append(str(unknown("parameter", name, ours)))
    return InputError(" ".join(sentences))


def translating(constructor: Callable[..., Any]) -> Callable[..., Any]:
    """A constructor that answers an unknown keyword with `misnamed`."""

    @wraps(constructor)
    def construct(first: Any, /, *arguments: Any, **keywords: Any) -> Any:
        try:
            return constructor(first, *arguments, **keywords)
        except TypeError:
            ours = keyword_names(constructor)[1:]
            if strangers := [name for name in keywords if name not in ours]:
                kind = first if isinstance(first, type) else type(first)
                raise misnamed(kind.__name__, strangers, ours) from None
            raise

    return construct


def keyword_names(function: Callable[..., Any]) -> list[str]:
    """The arguments that can be given by name."""
    parameters = signature(function).parameters.values()
    return [x.name for x in parameters if x.kind in (x.POSITIONAL_OR_KEYWORD, x.KEYWORD_ONLY)]


def _translation(kind: str, name: str, ours: Sequence[str]) -> str | None:
    special: Any = _SPECIAL.get(kind, {})
    if name in special:
        return special[name] and special[name].format(name)
    same = (our for our, others in _SAME.items() if our in ours and name in others.split())
    return next((f"{our}=" for our in same), None)
