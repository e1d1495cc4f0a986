"""One column of group effects, neither centred nor non-centred.

Say an effect u has the prior Normal(m, d²), and a likelihood of about exp(pull·u - I u² / 2).
Then its innovation n = (u - m) / d is close to Normal(s² d (pull - I m), s²), with
s² = 1 / (1 + d² I). The sampler's coordinate is z in

    n = s² d (pull - I m) + s z,

which is near a standard normal whatever d is, for weak and strong groups alike. Any `pull` and I
give the exact posterior; good ones make it easy. The log density gains -n² / 2 + log s.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from tallies.arrays import Floats


class Coupling:
    """How much earlier values lower each group's pull. The matrix may be sparse."""

    def __init__(self, source: slice, matrix: Any) -> None:
        self.source, self.matrix, self.transposed = source, matrix, matrix.T

    def lowering(self, values: Floats) -> Floats:
        """(draw, group). With one earlier value, `dot` is several times as quick as `@`."""
        own = values[:, self.source]
        if isinstance(self.matrix, np.ndarray):
            return own.dot(self.transposed)
        return (self.matrix @ own.T).T


def pulled(score: Floats, couplings: Sequence[Coupling], values: Floats) -> Floats:
    for coupling in couplings:
        score = score - coupling.lowering(values)
    return score


def push_back(by_pull: Floats, couplings: Sequence[Coupling], slopes: Floats) -> None:
    """Add the slopes that pass through `pulled` to those of the earlier values."""
    for coupling in couplings:
        slopes[:, coupling.source] -= (coupling.transposed @ by_pull.T).T


class Conditional(Protocol):
    """Some values given those before them, as in `GroupColumn`. It reads so many settings."""

    @property
    def settings(self) -> int: ...

    def forward(
        self, values: Floats, z: Floats, sd: Floats, mean: Any, /
    ) -> tuple[Floats, Any]: ...

    def log_density(self, tape: Any) -> Floats: ...

    def pullback(
        self, tape: Any, slopes: Floats, by_innovation: Any, with_mean: bool
    ) -> tuple[Floats, Floats, Any]: ...


class Tape(NamedTuple):
    """What `GroupColumn.pullback` needs from `GroupColumn.forward`."""

    z: Floats
    sd: Floats
    pull: Floats
    shrink: Floats
    root: Floats
    rotated: Floats


@dataclass(frozen=True)
class GroupColumn:
    """The effects at `span` of the vector of values, given those before them.

    Attributes:
        information: I, for each group or each axis of `rotation`.
        score: The pull when all earlier values are zero.
        couplings: The rest of the pull, with matrices (group, earlier value).
        rotation: Orthogonal (group, axis), under which the information is diagonal. It is what
            makes few groups easy: axes that the intercept or a group-level predictor can absorb
            have no information, and so follow the prior. Many groups go without.
        slack: Parallel vectors (a, b) that stretch z along one direction, to z + (z · a) b.
    """

    span: slice
    information: Floats
    score: Floats
    couplings: Sequence[Coupling]
    rotation: Floats | None
    slack: tuple[Floats, Floats] | None = None
    settings = 1

    def forward(self, values: Floats, z: Floats, sd: Floats, mean: Any) -> tuple[Floats, Tape]:
        """Write the effects into `values`, and return the innovations. `mean` may be None."""
        z, pull = self.stretched(z), pulled(self.score, self.couplings, values)
        if mean is not None:
            pull = pull - self.information * self._to_axes(mean)
        shrink = 1 / (1 + sd * sd * self.information)
        root = np.sqrt(shrink)
        rotated = shrink * sd * pull + root * z
        innovations = self._to_groups(rotated)
        values[:, self.span] = sd * innovations if mean is None else mean + sd * innovations
        return innovations, Tape(z, sd, pull, shrink, root, rotated)

    def log_density(self, tape: Tape) -> Floats:
        value: Floats = np.log(tape.root).sum(axis=1) - np.vecdot(tape.rotated, tape.rotated) / 2
        return value + self.log_stretch

    def pullback(
        self, tape: Tape, slopes: Floats, by_innovation: Any, with_mean: bool
    ) -> tuple[Floats, Floats, Any]:
        """The slopes in z, sd and mean. Those in earlier values are added to `slopes`."""
        z, sd, pull, shrink, root, rotated = tape
        by_effect = self._to_axes(slopes[:, self.span])
        by_rotated = sd * by_effect - rotated
        if by_innovation is not None:
            by_rotated += self._to_axes(by_innovation)
        by_z: Floats = root * by_rotated
        shrunk = shrink * by_rotated
        by_log_root = 2 * sd * shrunk * pull + by_z * z + 1
        by_sd = np.vecdot(by_effect, rotated) + np.vecdot(shrunk, pull)
        by_sd -= (by_log_root * shrink) @ self.information * sd[:, 0]
        by_z = self.stretched(by_z)
        if not self.couplings and not with_mean:
            return by_z, by_sd, None
        by_pull = sd * shrunk
        push_back(by_pull, self.couplings, slopes)
        by_mean = self._to_groups(by_effect - self.information * by_pull) if with_mean else None
        return by_z, by_sd, by_mean

    @cached_property
    def log_stretch(self) -> float:
        return 0.0 if self.slack is None else float(np.log1p(self.slack[0] @ self.slack[1]))

    def stretched(self, z: Floats) -> Floats:
        return z if self.slack is None else z + np.outer(z @ self.slack[0], self.slack[1])

    def _to_axes(self, by_group: Floats) -> Floats:
        return by_group if self.rotation is None else by_group @ self.rotation

    def _to_groups(self, by_axis: Floats) -> Floats:
        return by_axis if self.rotation is None else by_axis @ self.rotation.T
