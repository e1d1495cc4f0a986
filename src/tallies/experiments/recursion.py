"""The chance that a rule has been met by each look.

Given both arms' counts at a look, the chance that the rule was not met earlier is the same at any
rates, since the counts are sufficient. That chance is carried from look to look, and weighted by
the probability of the counts under whatever is assumed about the rates.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tallies.arrays import Floats, Integers
from tallies.beliefs.conjugate import is_conjugate
from tallies.beliefs.observations import Tally
from tallies.distributions import Continuous
from tallies.errors import InputError
from tallies.experiments.lattice import Lattice, likely_counts
from tallies.experiments.rule import Rule, Stretch

type Truth = float | Continuous

MOST_COUNTS, MOST_NODE_PAIRS = 3_000_000, 30_000_000  # at one look; each is about 1 GB
_TAIL = 1e-8  # of a distribution of rates, left out at each end


def wins(rule: Rule, cases: Sequence[Sequence[Truth]], weights: Floats) -> Floats:
    """The chance of a win by each look, averaged over some cases.

    Each has the control's and the treatment's true rate, as numbers or independent distributions.
    """
    controls, treatments = zip(*cases, strict=True)
    lattices = _lattices(rule, 0, controls), _lattices(rule, 1, treatments)
    at_once = len(rule.sizes) == 1 and all(
        isinstance(truth, float) or is_conjugate(truth, rule.kind)
        for truth in controls + treatments
    )
    _check_size(lattices[0][-1], lattices[1][-1], at_once)
    needed = rule.needed([Stretch(i, each.first, each.last) for i, each in enumerate(lattices[0])])
    if at_once:
        chances = [_enumerated(rule, each, needed[0], lattices[0][0].first) for each in cases]
        return np.array([np.dot(weights, chances)]).clip(0, 1)

    result, earlier, going = [], None, np.ones(())
    for control, treatment, limits in zip(*lattices, needed, strict=True):
        if earlier:
            going = control.from_earlier(earlier[0]) @ going
            going = (treatment.from_earlier(earlier[1]) @ going.T).T
        going = going * control.share_below(treatment, limits)
        unmet = (_masses(control, controls) @ going * _masses(treatment, treatments)).sum(axis=1)
        result.append(np.dot(weights, 1 - unmet))
        earlier = control, treatment
    return np.maximum.accumulate(result).clip(0, 1)


def _lattices(rule: Rule, arm: int, truths: tuple[Truth, ...]) -> list[Lattice]:
    sizes, rates = rule.sizes[:, arm], _range(truths)
    added = np.diff(sizes, prepend=0).max()
    return [
        Lattice(rule.kind, size, added, *likely_counts(rule.kind, size, rates)) for size in sizes
    ]


def _range(truths: tuple[Truth, ...]) -> tuple[float, float]:
    ends: list[Any] = [
        (each, each) if isinstance(each, float) else each.interval(1 - 2 * _TAIL) for each in truths
    ]
    return float(np.min(ends)), float(np.max(ends))


def _check_size(control: Lattice, treatment: Lattice, at_once: bool) -> None:
    if max(each.last - each.first for each in (control, treatment)) > MOST_COUNTS or (
        not at_once and control.nodes.size * treatment.nodes.size > MOST_NODE_PAIRS
    ):
        raise InputError(
            f"With {control.kind.size_name} of {control.size:,.0f}, the counts could take too many "
            "values to go through. Give the rates as numbers or as narrower distributions, or "
            "plan a smaller test or fewer looks."
        )


def _enumerated(rule: Rule, truths: Sequence[Truth], needed: Integers, first: int) -> float:
    """One look: the sum over the control's counts of the chance that the treatment has enough."""
    counts, masses = [], []
    for size, truth in zip(rule.sizes[0], truths, strict=True):
        low, high = likely_counts(rule.kind, size, _range((truth,)))
        counts.append(np.arange(low, high + 1))
        masses.append(_pmf(rule.kind, size, truth, counts[-1]))
    at_least = np.append(masses[1][::-1].cumsum()[::-1], 0)
    limits = needed.take(counts[0] - first, mode="clip") - counts[1][0]
    return masses[0] @ at_least.take(limits, mode="clip")


def _masses(lattice: Lattice, truths: tuple[Truth, ...]) -> Floats:
    """The probability that each node stands for, (case, node)."""
    masses = lattice.weights * np.array(
        [_pmf(lattice.kind, lattice.size, truth, lattice.nodes) for truth in truths]
    )
    return masses / masses.sum(axis=1, keepdims=True)


def _pmf(kind: type[Tally], size: float, truth: Truth, counts: Integers) -> Floats:
    if isinstance(truth, float):
        return kind.sampling(size, truth).pmf(counts)
    return kind(0, 0).predictive(truth, size).pmf(counts)
