"""The log rising factorial, log a(a + 1)...(a + k - 1), and its derivative.

The plain difference of log gammas loses about log10(a) digits, which is all of them near
"no overdispersion". For large `a` the difference of two Stirling series is taken term by term.
"""

import numpy as np
from scipy.special import gammaln, psi

from tallies.arrays import Floats

# Here the plain difference is good to 1e-10, and the first omitted Stirling term is 3e-15.
ASYMPTOTIC = 1e4


def log_rising(a: Floats, k: Floats) -> Floats:
    """log Γ(a + k) - log Γ(a), for a > 0 and k ≥ 0."""
    result = gammaln(a + k) - gammaln(a)
    if a.max() > ASYMPTOTIC:
        large, a, k = _where_large(a, k)
        b = a + k
        result[large] = (a - 0.5) * np.log1p(k / a) + k * (np.log(b) - 1) - k / a / b / 12
    return result


def rough_log_rising(a: Floats, k: Floats) -> Floats:
    """`log_rising` for single precision: Stirling's series at a + 2, less the first two factors."""
    b = a + k
    start, end = 1 / (a + 2), 1 / (b + 2)
    result = (a + 1.5) * log1p(k * start) - k * (np.log(end) + 1)
    result += (end * (30 - end * end) - start * (30 - start * start)) / 360
    return result + np.log(a / b * (a + 1) / (b + 1))


def log1p(x: Floats) -> Floats:
    """By adding back what the sum rounded off. NumPy's own is slow without AVX-512."""
    total = 1 + x
    result = np.log(total)
    result += (x - (total - 1)) / total
    return result


def log_rising_slope(a: Floats, k: Floats) -> Floats:
    """The derivative of `log_rising` with respect to log a: a (ψ(a + k) - ψ(a))."""
    result = a * (psi(a + k) - psi(a))
    if a.max() > ASYMPTOTIC:
        large, a, k = _where_large(a, k)
        b = a + k
        result[large] = a * np.log1p(k / a) + k / b * (0.5 + (1 / a + 1 / b) / 12)
    return result


def _where_large(a: Floats, k: Floats) -> tuple[np.ndarray, Floats, Floats]:
    a, k = np.broadcast_arrays(a, k)
    large = a > ASYMPTOTIC
    return large, a[large], k[large]
