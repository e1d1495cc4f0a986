"""How `C()` turns levels into columns. The coding matrices are formulaic's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from formulaic.transforms.contrasts import ContrastsRegistry

from tallies.arrays import Floats
from tallies.errors import InputError, listing
from tallies.formula.transforms import require
from tallies.tables.column import label_of


@dataclass(frozen=True)
class ContrastScheme:
    """A coding scheme, by its name in formulaic's `contr`, and what the formula declares."""

    scheme: str = "treatment"
    reference: str | None = None
    levels: tuple[str, ...] | None = None

    def reference_among(self, name: str, levels: Sequence[str]) -> int:
        if self.reference is None:
            return len(levels) - 1 if self.scheme == "SAS" else 0
        if self.reference not in levels:
            raise InputError(
                f"The reference level {self.reference!r} of {name} is not among {listing(levels)}."
            )
        return levels.index(self.reference)

    def coding(self, name: str, levels: Sequence[str]) -> tuple[Floats, list[str]]:
        """The (level, column) matrix that leaves out the intercept, and its columns' names."""
        if self.scheme in ("treatment", "SAS") or len(levels) == 1:
            reference = self.reference_among(name, levels)
            kept = [level for level in range(len(levels)) if level != reference]
            return np.eye(len(levels))[:, kept], [f"{name}[T.{levels[each]}]" for each in kept]
        scheme = getattr(ContrastsRegistry, self.scheme)()
        matrix = scheme.get_coding_matrix(list(levels))
        style = scheme.get_factor_format(levels)
        return matrix.to_numpy(float), [style.format(name=name, field=each) for each in matrix]


def read_contrast(contrasts: Any = None, *, levels: Any = None) -> ContrastScheme:
    """The options of `C()`."""
    require(isinstance(contrasts, ContrastScheme | None), "name a contrast, as in Sum")
    require(isinstance(levels, list | tuple | None), "levels must be a list")
    labels = None if levels is None else tuple(map(label_of, levels))
    require(labels is None or len(set(labels)) == len(labels) > 0, "its levels must all differ")
    return replace(contrasts or ContrastScheme(), levels=labels)


def _plain(scheme: str) -> Callable[[], ContrastScheme]:
    return lambda: ContrastScheme(scheme)


def _against(scheme: str) -> Callable[..., ContrastScheme]:
    def contrast(reference: object = None, *, base: object = None) -> ContrastScheme:
        level = base if reference is None else reference
        return ContrastScheme(scheme, None if level is None else label_of(level))

    return contrast


CONTRASTS: dict[str, Callable[..., ContrastScheme]] = {
    "Treatment": _against("treatment"),
    "contr.treatment": _against("treatment"),
    "contr.SAS": _against("SAS"),
    **{
        spelling: _plain(scheme)
        for scheme in ("diff", "helmert", "poly", "sum")
        for spelling in (f"contr.{scheme}", scheme.title())
    },
}
