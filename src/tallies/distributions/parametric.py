"""What every distribution has, whatever it is a distribution of: named, fixed parameters."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NoReturn

import numpy as np

from tallies.arrays import Floats
from tallies.distributions import display
from tallies.distributions.other_names import translating


class Parametric(display.Printed):
    """An immutable value that is known by its class and its parameters."""

    _keywords: ClassVar[tuple[str, ...]] = ()  # the parameters that are written with their names
    _forms: ClassVar[tuple[str, ...]] = ()  # if there are several ways to make it, such as "a, b"
    _parameters: dict[str, Floats]
    _parts: tuple[Any, ...] = ()  # the distributions that it is made from
    _options: Mapping[str, Any] = frozendict()  # the keywords that are no numbers, such as a link

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for name in {"__new__", "__init__"} & vars(cls).keys():
            setattr(cls, name, translating(getattr(cls, name)))

    @property
    def parameters(self) -> dict[str, Floats]:
        """The parameters by name, as the constructor takes them."""
        return dict(self._parameters)

    @property
    def text(self) -> str:
        """The call that makes this distribution, with every digit."""
        return self._call(display.exact)

    def __repr__(self) -> str:
        return self._call(display.parameter)

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self) or not self._parameters:
            return self is other
        if (self._parts, self._options) != (other._parts, other._options):
            return False
        mine, theirs = self._parameters, other._parameters
        return mine.keys() == theirs.keys() and all(
            np.array_equal(value, theirs[name]) for name, value in mine.items()
        )

    def __hash__(self) -> int:
        numbers = ((value + 0.0).tobytes() for value in self._parameters.values())
        return hash((type(self), self._parts, *numbers))

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"A {type(self).__name__} cannot be changed; make a new one.")

    def _set(self, **attributes: Any) -> None:
        """Set attributes during construction."""
        self.__dict__.update(attributes)

    def _call(self, show: Callable[[Floats], str]) -> str:
        arguments = [part._call(show) for part in self._parts]
        for name, value in self._parameters.items():
            arguments.append(f"{name}={show(value)}" if name in self._keywords else show(value))
        arguments += [f"{name}={value!r}" for name, value in self._options.items()]
        return f"{type(self).__name__}({', '.join(arguments)})"
