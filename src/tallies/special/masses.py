"""Log probability masses of counts, exact from heavy overdispersion to none at all.

Each has a plain form in log gammas, and a saddle-point form for where those would cancel.
Counts are whole numbers inside the support.
"""

import numpy as np
from scipy.special import gammaln

from tallies.arrays import Floats
from tallies.special.patching import everywhere, patched
from tallies.special.saddle import (
    PLAIN,
    binomial_gap,
    log_binomial_term,
    log_poisson_term,
    stirling_remainder,
)

_LOG_FACTORIALS = gammaln(np.arange(PLAIN + 1) + 1)


def log_poisson(k: Floats, rate: Floats) -> Floats:
    """log(rateᵏ exp(-rate) / k!)."""
    plain = _times(k, np.log(rate)) - rate - _log_factorial(k)
    return patched(plain, k > PLAIN, lambda k, rate: log_poisson_term(k, rate, k - rate), k, rate)


def log_binomial(k: Floats, n: Floats, p: Floats) -> Floats:
    """log(C(n, k) pᵏ (1 - p)ⁿ⁻ᵏ)."""
    ways = _log_factorial(n) - _log_factorial(k) - _log_factorial(n - k)
    plain = ways + _times(k, np.log(p)) + _times(n - k, np.log1p(-p))
    return patched(plain, n > PLAIN, _saddle_binomial, k, n - k, p, 1 - p)


def gamma_poisson_constant(mean: Floats, shape: Floats) -> Floats:
    """The part of `log_gamma_poisson` that no count affects."""
    return shape * np.log(shape / (mean + shape)) - gammaln(shape)


def log_gamma_poisson(k: Floats, mean: Floats, shape: Floats, constant: Floats) -> Floats:
    """log(Γ(shape + k) / (Γ(shape) k!) (1 - q)ˢʰᵃᵖᵉ qᵏ), where q = mean / (mean + shape)."""
    total, log_q = shape + k, np.log(mean / (mean + shape))
    plain = gammaln(total) - _log_factorial(k) + _times(k, log_q) + constant
    return patched(plain, total > PLAIN, _saddle_gamma_poisson, k, mean, shape)


def beta_binomial_constant(n: Floats, a: Floats, b: Floats, total: Floats) -> Floats:
    """The part of `log_beta_binomial` that no count affects, where total = a + b."""
    return _log_factorial(n) + gammaln(total) - gammaln(total + n) - gammaln(a) - gammaln(b)


def log_beta_binomial(k: Floats, n: Floats, a: Floats, b: Floats, constant: Floats) -> Floats:
    """log(C(n, k) B(a + k, b + n - k) / B(a, b))."""
    failures = n - k
    new_a, new_b = a + k, b + failures
    plain = (
        gammaln(new_a) + gammaln(new_b) - _log_factorial(k) - _log_factorial(failures) + constant
    )
    return patched(plain, new_a + new_b > PLAIN, saddle_beta_binomial, k, failures, a, b)


def saddle_beta_binomial(successes: Floats, failures: Floats, a: Floats, b: Floats) -> Floats:
    """The beta-binomial's log mass, for counts that need not be whole.

    By Bayes' rule it is likelihood × prior / posterior at any chance p. At the posterior's mean
    the three are saddle-point terms that share one gap.
    """
    new_a, new_b = a + successes, b + failures
    total = new_a + new_b
    p, q = new_a / total, new_b / total
    gap = successes * (b / total) - failures * (a / total)
    posterior = stirling_remainder(total) - stirling_remainder(new_a) - stirling_remainder(new_b)
    return (
        log_binomial_term(successes, failures, p, q, gap)
        + log_binomial_term(a, b, p, q, -gap)
        - posterior
        + (np.log(a / new_a) + np.log(b / new_b) + np.log(total / (a + b)))
    )


def _saddle_binomial(successes: Floats, failures: Floats, p: Floats, q: Floats) -> Floats:
    return log_binomial_term(successes, failures, p, q, binomial_gap(successes, failures, p, q))


def _saddle_gamma_poisson(k: Floats, mean: Floats, shape: Floats) -> Floats:
    p, q = shape / (mean + shape), mean / (mean + shape)
    return log_binomial_term(k, shape, q, p, (k - mean) * p) + np.log(shape / (shape + k))


def _log_factorial(k: Floats) -> Floats:
    """From a table that ends at `PLAIN`, beyond which the plain forms are replaced."""
    return _LOG_FACTORIALS.take(k.astype(np.intp), mode="clip") if k.ndim else gammaln(k + 1)


def _times(count: Floats, log_p: Floats) -> Floats:
    """count × log p, where an impossible event that happens no times costs nothing."""
    product = count * log_p
    return product if everywhere(log_p > -np.inf) else np.where(count > 0, product, 0.0)
