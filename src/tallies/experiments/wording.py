"""Chances, rates and differences as people say them."""

import math

from tallies.distributions import display


def percentage(share: float, digits: int = 3, signed: bool = False) -> str:
    return f"{amount(100 * share, digits, signed)}%"


def amount(value: float, digits: int = 3, signed: bool = False) -> str:
    """A number to so many significant digits, with no exponent unless it is tiny or huge."""
    size, sign = abs(value), "+" if signed and value > 0 else ""
    if not 1e-6 <= size < 1e15:
        return sign + display.number(value, digits)
    decimals = digits - 1 - math.floor(math.log10(float(f"{size:.{digits}g}")))
    return f"{sign}{value:,.{max(decimals, 0)}f}"


def likelihood(chance: float) -> str:
    """A probability in percent, which never rounds to certainty."""
    if not 0.0001 <= chance <= 0.9999:
        return "> 99.99%" if chance > 0.5 else "< 0.01%"
    return f"{chance:.{1 if 0.03 <= chance <= 0.97 else 2}%}"


def count(size: float) -> str:
    return f"{size:,.10g}" if size < 1e9 else f"{size:,.0f}"
