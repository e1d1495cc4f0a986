"""The ways to write a distribution, each as dials."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from inspect import signature
from itertools import product
from typing import Any

import numpy as np

from tallies.beliefs import Update, update
from tallies.distributions.elicitation import Elicitable
from tallies.distributions.other_names import keyword_names
from tallies.distributions.parametric import Parametric
from tallies.errors import InputError, unknown
from tallies.exploring.dials import Dials, argument_dials, held, joined

_INTERVAL = "95% interval"
_IMAGINED = "imagined data"
_MAKERS = {_INTERVAL: "elicit", _IMAGINED: "from_counts"}
_PRINTED_WORD = re.compile(r"(\w+)='(\w+)'")  # such as link='probit'
# Where a class is explored, each parameter starts at the first value that the class accepts.
_STARTS: dict[str, list[Any]] = {
    "cutpoints": [[-1, 0, 1], [-1, 1]],
    "trials": [20],
    "loc": [0],
    "meanlog": [0],
    "sdlog": [0.5],
    "df": [4],
}
_OTHER_STARTS = [2, 0.5, [2, 3, 5], [0.2, 0.3, 0.5]]


def form_names(distribution: Any) -> list[str]:
    """The ways to write a distribution, starting with the way in which it prints."""
    if not isinstance(distribution, Parametric) or not vars(distribution).get("_parameters"):
        return []
    kind = type(distribution)
    names = [", ".join(distribution.parameters), *kind._forms]
    if isinstance(distribution, Elicitable) and "elicit" in vars(kind):  # not its special cases
        names.append(_INTERVAL)
    if hasattr(kind, "from_counts"):
        names.append(_IMAGINED)
    return list(dict.fromkeys(names))


def form_dials(distribution: Any, form: str | None = None) -> Dials:
    """The dials of one way to write a distribution; by default, the first.

    Raises:
        InputError: If this distribution cannot be written so, as a flat Beta cannot by its mode.
    """
    if not (names := form_names(distribution)):
        return held(distribution)
    kind, form = type(distribution), form or names[0]
    if form not in names:
        raise unknown("form", form, names)
    build = getattr(kind, _MAKERS[form]) if form in _MAKERS else kind
    try:
        arguments = _arguments(distribution, form)
        possible = _is_same(build(**arguments), distribution)
    except InputError, TypeError:
        possible = False
    if not possible and form == names[0]:  # sliders would turn it into another distribution
        return held(distribution)
    if not possible:
        raise InputError(f"{distribution!r} cannot be written by {form}. Change it first.")
    dials = _call_dials(build, arguments, distribution, make=build)
    return dials.prefixed("imagined ") if form == _IMAGINED else dials


def data_dials(data: dict[str, Any], result: Update) -> Dials:
    """The dials of an update's data, which make the arguments for another."""
    return _call_dials(partial(update, result.prior), data, result.posterior, make=dict)


def _call_dials(
    build: Callable[..., Any], arguments: dict[str, Any], made: Any, make: Callable[..., Any]
) -> Dials:
    """The dials of a call's keyword arguments, and of the distributions among them.

    `build` is tried to find the values that are allowed, and `make` gets those that are chosen.
    """

    def part(name: str, value: Any) -> Dials:
        if name == "support":
            return held(value)
        if isinstance(value, Parametric):
            return form_dials(value).prefixed(f"{name}: ")
        if isinstance(value, tuple) and all(isinstance(each, Parametric) for each in value):
            return joined([form_dials(x).prefixed(f"{i}: ") for i, x in enumerate(value, 1)], list)
        return argument_dials(name, value, lambda other: build(**arguments | {name: other}), made)

    parts = [part(name, value) for name, value in arguments.items()]
    return joined(parts, lambda values: make(**dict(zip(arguments, values, strict=True))))


def example(kind: type[Parametric]) -> Parametric:
    """An ordinary member of a class of distributions."""
    needed = [x.name for x in signature(kind).parameters.values() if x.default is x.empty]
    names = kind._forms[0].split(", ") if kind._forms else needed
    for values in product(*(_STARTS.get(name, _OTHER_STARTS) for name in names)):
        with suppress(InputError, TypeError):  # a class may need more than numbers
            return kind(**dict(zip(names, values, strict=True)))
    raise InputError(f"Give explore one {kind.__name__} to start from, and not the class.")


def _arguments(distribution: Any, form: str) -> dict[str, Any]:
    if form == _INTERVAL:
        return dict(zip(("lower", "upper"), distribution.interval(), strict=True))
    if form == _IMAGINED:
        return _read(distribution, ["successes", "failures"])
    return _settings(distribution) | _read(distribution, form.split(", "))


def _read(distribution: Any, names: list[str]) -> dict[str, Any]:
    """Parameters, or the attributes and summaries that can stand for them."""

    def read(name: str) -> Any:
        if name in distribution.parameters:
            return distribution.parameters[name]
        found = getattr(distribution, "std" if name == "sd" else name)
        return found() if callable(found) else found

    return {name: read(name) for name in names}


def _settings(distribution: Any) -> dict[str, Any]:
    """The constructor's arguments that are not numbers: attributes, and words that it prints."""
    found = {x: vars(distribution).get(x) for x in keyword_names(type(distribution))}
    printed = dict(_PRINTED_WORD.findall(distribution.text))
    found = {name: printed.get(name) if value is None else value for name, value in found.items()}
    return {x: y for x, y in found.items() if isinstance(y, str | tuple | Parametric)}


def _is_same(other: Any, distribution: Any) -> bool:
    if other == distribution:
        return True
    mine, theirs = ((each.mean(), each.std()) for each in (distribution, other))
    return bool(np.allclose(mine, theirs, rtol=1e-4, atol=0, equal_nan=True))
