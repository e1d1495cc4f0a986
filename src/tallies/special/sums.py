"""Sums and integrals of terms that are known by their logarithms."""

from functools import cache

import numpy as np

from tallies.arrays import Floats

_UNDERFLOW = -650.0  # exp of anything above it keeps all its digits


def log_sum(terms: Floats, axis: int = -1) -> Floats:
    """log Σ exp(terms), at a tenth of the overhead of SciPy's `logsumexp`."""
    top = terms.max(axis=axis, keepdims=True, initial=-np.inf)
    top = np.where(np.isfinite(top), top, 0)
    with np.errstate(divide="ignore", over="ignore"):
        return np.log(np.exp(terms - top).sum(axis=axis)) + top.squeeze(axis)


def log_shares(terms: Floats) -> Floats:
    """The log of each exp(term)'s share along the first axis, exact for one that has nearly all."""
    terms = terms - terms.max(axis=0)
    is_top = terms == 0
    return terms - np.log1p((np.exp(terms) - is_top).sum(axis=0) + (is_top.sum(axis=0) - 1))


def log_running_share(terms: Floats) -> Floats:
    """The log of the running sums of exp(terms) along each row, as shares of the row's sum."""
    terms = terms - terms.max(axis=1, keepdims=True)
    with np.errstate(divide="ignore"):
        running = np.log(np.exp(terms).cumsum(axis=1))
    faint = ((running < _UNDERFLOW) & (terms > -np.inf)).any(axis=1)
    running[faint] = np.logaddexp.accumulate(terms[faint], axis=1)
    return running - running[:, -1:]


def sums_around(values: Floats) -> tuple[Floats, Floats]:
    """The sums of the entries before and after each one on the last axis, subtracting nothing."""
    before, after = np.zeros(values.shape), np.zeros(values.shape)
    before[..., 1:] = values[..., :-1].cumsum(axis=-1)
    after[..., -2::-1] = values[..., :0:-1].cumsum(axis=-1)
    return before, after


def log_complement(log_p: Floats) -> Floats:
    """log(1 - p)."""
    return np.where(log_p < -1, np.log1p(-np.exp(log_p)), np.log(-np.expm1(log_p)))


@cache
def gauss_rule(count: int, length: float = np.inf) -> tuple[Floats, Floats]:
    """Nodes in (0, 1) and weights that average a polynomial of degree below 2 `count` exactly.

    The average is over the interval, or over the midpoints of `length` equal cells of it. The
    nodes are the eigenvalues of the recurrence of the Legendre or Gram polynomials (Golub and
    Welsch, 1969).
    """
    j = np.arange(1, min(count, length))
    recurrence = j * np.sqrt((1 - (j / length) ** 2) / (16 * j * j - 4))
    nodes, vectors = np.linalg.eigh(np.diag(recurrence, -1))
    return nodes + 0.5, vectors[0] ** 2
