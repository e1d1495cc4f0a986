"""The log probability that a count lies in a range, with its slopes, for any family of counts.

It is the likelihood of a band, and what a truncated count's likelihood is divided by.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from tallies.arrays import Floats, Integers, spans
from tallies.families.base import Family, Kernel, Linear, Observed, Terms

MOST_TERMS = 48  # a longer sum costs more than differences of the distribution's tails
TERMS_AT_ONCE = 8192
CANCELLED = 1e-4  # 1 - Σ, if below this share of Σ, has lost too many digits
STEP = 1e-5  # of a linear predictor, for the slopes of tails


def range_kernel(family: Family, low: Floats, high: Floats) -> Kernel:
    """log P(low ≤ Y ≤ high) for each row. Unlike a family's kernel, it leaves out no constant."""
    is_open = high == np.inf
    terms = np.where(is_open, low, high - low + 1)
    whole = np.flatnonzero(terms == 0)
    parts: list[tuple[Integers, Kernel]] = [(whole, certain(family))] if len(whole) else []
    for way, chosen in (
        (_summed, ~is_open & (terms <= MOST_TERMS)),
        (_complement, is_open & (terms > 0) & (terms <= MOST_TERMS)),
        (_by_tails, terms > MOST_TERMS),
    ):
        if len(rows := np.flatnonzero(chosen)):
            for span in spans(len(rows), TERMS_AT_ONCE // int(min(terms[rows].mean(), MOST_TERMS))):
                parts.append((rows[span], way(family, low[rows[span]], high[rows[span]])))
    return in_parts(family, parts)


def in_parts(family: Family, parts: list[tuple[Integers, Kernel]]) -> Kernel:
    """One kernel from those of some rows each. The parts hold every row once, in rising order."""
    if len(parts) == 1:
        return parts[0][1]
    back = np.concatenate([rows for rows, _ in parts]).argsort()
    names = _names(family)

    def joined(arrays: list[Floats]) -> Floats:
        return np.concatenate(arrays, axis=1).take(back, axis=1)

    def evaluate(linear: Linear) -> Terms:
        found = [kernel(linear.at(rows)) for rows, kernel in parts]

        def slopes() -> Linear:
            each = [terms.slopes() for terms in found]
            return Linear(**{name: joined([part[name] for part in each]) for name in names})

        return Terms(lambda: joined([terms.value() for terms in found]), slopes)

    return evaluate


def left_out(family: Family, counts: Floats) -> Floats:
    """The term of each count alone that the family's kernel leaves out."""
    distinct, position = np.unique(counts, return_inverse=True)
    point = Linear(**{name: np.zeros((1, len(distinct))) for name in _names(family)})
    point.mean[0] = np.log(distinct + 0.5)  # where both are small, so that nothing cancels
    observed = _exact(distinct)
    whole = family.log_mass(point, distinct, observed.trials)[0]
    return np.where(distinct > 0, whole - family.kernel(observed)(point).value()[0], 0)[position]


class _Listed:
    """The log masses of `sizes` counts from `first` on, with the rows' lists end to end."""

    def __init__(self, family: Family, first: Floats, sizes: Floats) -> None:
        self.names = _names(family)
        self.rows = np.arange(len(sizes)).repeat(sizes.astype(np.intp))
        self.starts = np.searchsorted(self.rows, np.arange(len(sizes)))
        self.is_single = len(self.rows) == len(sizes)
        counts = (first - self.starts)[self.rows] + np.arange(len(self.rows))
        self._kernel, self._constant = family.kernel(_exact(counts)), left_out(family, counts)

    def __call__(self, linear: Linear) -> tuple[Floats, Callable[[], Linear]]:
        terms = self._kernel(linear if self.is_single else linear.at(self.rows))
        return terms.value() + self._constant, terms.slopes

    def total(self, terms: Floats) -> Floats:
        return terms if self.is_single else np.add.reduceat(terms, self.starts, axis=1)

    def weighed(self, slopes: Linear, masses: Floats, whole: Floats) -> Linear:
        return Linear(**{name: self.total(slopes[name] * masses) / whole for name in self.names})


def _summed(family: Family, low: Floats, high: Floats) -> Kernel:
    listed = _Listed(family, low, high - low + 1)

    def evaluate(linear: Linear) -> Terms:
        logs, slopes = listed(linear)
        top = np.maximum.reduceat(logs, listed.starts, axis=1)
        masses = np.exp(logs - top.take(listed.rows, axis=1))
        total = listed.total(masses)
        return Terms(lambda: top + np.log(total), lambda: listed.weighed(slopes(), masses, total))

    return evaluate


def _complement(family: Family, low: Floats, high: Floats) -> Kernel:
    """1 less the counts below. 1 - P(0) keeps all its digits, so only the others can cancel."""
    listed = _Listed(family, np.zeros(len(low)), low)

    def evaluate(linear: Linear) -> Terms:
        logs, slopes = listed(linear)
        if listed.is_single:
            rest = np.maximum(-np.expm1(logs), np.finfo(float).tiny)
            return Terms(lambda: np.log(rest), lambda: listed.weighed(slopes(), rest - 1, rest))
        masses, positive = np.exp(logs), -np.expm1(logs.take(listed.starts, axis=1))
        masses[:, listed.starts] = 0
        rest = positive - listed.total(masses)
        masses[:, listed.starts] = 1 - positive
        lost = rest <= CANCELLED * positive
        rest[lost] = 1
        terms = Terms(lambda: np.log(rest), lambda: listed.weighed(slopes(), masses, -rest))
        if not lost.any():
            return terms
        cells = {key: np.broadcast_to(linear[key], lost.shape)[lost][None] for key in listed.names}
        careful = _by_tails(family, low[lost.nonzero()[1]], high[:1])(Linear(**cells))

        def mended(values: Floats, exact: Floats) -> Floats:
            values[lost] = exact[0]
            return values

        def all_slopes() -> Linear:
            plain, exact = terms.slopes(), careful.slopes()
            return Linear(**{name: mended(plain[name], exact[name]) for name in plain})

        return Terms(lambda: mended(terms.value(), careful.value()), all_slopes)

    return evaluate


def _by_tails(family: Family, low: Floats, high: Floats) -> Kernel:
    """From the distribution. A shape has no closed-form slope there, so slopes are differences."""
    names = _names(family)

    def value(linear: Linear) -> Floats:
        tame = Linear(**{name: np.nan_to_num(linear[name]).clip(-200, 200) for name in names})
        with np.errstate(all="ignore"):
            return family.distribution(tame, np.ones(1)).log_between(low, high)

    def slopes(linear: Linear) -> Iterator[tuple[str, Floats]]:
        steps = STEP * np.eye(len(names))[:, :, None, None, None] * np.array([[[1]], [[-1]]])
        logs = value(Linear(**{name: linear[name] + steps[at] for at, name in enumerate(names)}))
        return zip(names, (logs[:, 0] - logs[:, 1]) / (2 * STEP), strict=True)

    return lambda linear: Terms(partial(value, linear), lambda: Linear(**dict(slopes(linear))))


def certain(family: Family) -> Kernel:
    """For rows that say nothing about the family's predictors."""

    def evaluate(linear: Linear) -> Terms:
        zeros = np.zeros(linear.mean.shape)
        return Terms(lambda: zeros, lambda: Linear(**dict.fromkeys(_names(family), zeros)))

    return evaluate


def _names(family: Family) -> list[str]:
    return [each.name for each in family.predictors()]


def _exact(counts: Floats) -> Observed:
    ones = np.ones(len(counts))
    return Observed(counts, ones, ones, 0)
