"""Parameters' draws by name: those of single groups too, and coefficients as ratios."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
lazy import pandas as pd

from tallies.arrays import Floats, frozen
from tallies.design import GroupTerm
from tallies.errors import InputError
from tallies.inference.record import CHAINS
from tallies.regression.names import parameter_kinds, top_names
from tallies.regression.parameters import Parameters
from tallies.regression.record import Fitted
from tallies.regression.summary import parameter_table


class NamedDraws(Mapping[str, Floats]):
    """The parameters. Group effects such as `Intercept|site[north]` are found, but not listed."""

    def __init__(
        self, items: Mapping[str, Floats], terms: Sequence[GroupTerm], parameters: Parameters
    ) -> None:
        self._items, self._terms, self._parameters = items, terms, parameters

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        return repr(self._items)

    def __getitem__(self, key: str) -> Floats:
        if key in self._items or not (isinstance(key, str) and key.endswith("]")):
            return self._items[key]
        for at, term in enumerate(self._terms):
            for name, to_user in zip(term.columns.names, term.columns.to_user, strict=True):
                start = f"{name}|{term.factor}["
                if key.startswith(start) and (label := key[len(start) : -1]) in term.labels:
                    effects = self._parameters.effects[at][..., term.labels.index(label)]
                    return frozen((effects @ to_user).reshape(CHAINS, -1))
        raise KeyError(key)


def ratio_table(fit: Fitted, mass: float) -> pd.DataFrame:
    """The summary with coefficients exponentiated, but not those of the spread."""
    if not fit.family.link.gives_ratios:
        raise InputError(
            f"Coefficients on the {fit.family.scale} scale are no logs of ratios. For a ratio, "
            'use fit.effect(variable, scale="odds_ratio").'
        )
    kept = ("cutpoints", "dispersion")
    names = [
        name.text
        for name in top_names(fit.family, fit.design.recipe)
        if name.predictor not in kept and not name.is_positive
    ]
    kinds = parameter_kinds(fit.family, fit.design.recipe)
    names += [name for name in kinds if kinds[name] == "coefficients" and name not in names]
    with np.errstate(over="ignore"):
        table = parameter_table({**fit.draws, **{n: np.exp(fit.draws[n]) for n in names}}, mass)
    table.attrs["exponentiated"] = names
    return table
