"""Distributions of counts, which have no upper limit and can be cut down to a range."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from tallies.arrays import Booleans, Floats
from tallies.distributions.base import quietly
from tallies.distributions.discrete import Discrete
from tallies.errors import InputError


class Count(Discrete):
    """A distribution on 0, 1, 2 and so on."""

    def support(self) -> tuple[Any, Any]:
        return 0.0, np.inf

    @abstractmethod
    def _log_partial(self, order: int, lower: Any, upper: Any) -> Floats:
        """log Σ k (k - 1)...(k - order + 1) P(k) from `lower` to `upper`, inclusive."""

    def log_between(self, lower: ArrayLike, upper: ArrayLike) -> Floats:
        """log P(lower ≤ X ≤ upper), accurate where a difference of `cdf` is not."""
        ends = np.ceil(self._points(lower)), np.floor(self._points(upper))
        with quietly():
            return self._each(np.minimum(self._log_partial(0, *ends), 0))[()]

    def _at(self, chosen: Booleans) -> Self:
        """The distributions at some places of an array that the batch broadcasts to."""
        return type(self)(**self._parameters_at(chosen))

    def _parameters_at(self, chosen: Booleans) -> dict[str, Floats]:
        pairs = self._parameters.items()
        return {name: np.broadcast_to(value, chosen.shape)[chosen] for name, value in pairs}


class Altered(Count):
    """A count distribution that is made from another, its `base`."""

    base: Any

    def _alter(self, base: Any, **parameters: Floats) -> None:
        if not isinstance(base, Count):
            raise InputError(
                f"{type(self).__name__} takes a distribution of counts, such as Poisson(2), "
                f"GammaPoisson(2, shape=1) or ComPoisson(2, decay=1.5), not {base!r}."
            )
        self._over(base, **parameters)

    def _over(self, base: Discrete, **parameters: Floats) -> None:
        self._define(base=np.broadcast_to(0.0, base.batch_shape), **parameters)
        self._set(base=base, _parts=(base,), _parameters=parameters)

    @property
    def parameters(self) -> dict[str, Any]:
        return {"base": self.base, **self._parameters}

    def _at(self, chosen: Booleans) -> Self:
        return type(self)(**{"base": self.base._at(chosen), **self._parameters_at(chosen)})
