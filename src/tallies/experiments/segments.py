"""The arms within each segment, from a model in which the segments borrow from one another."""

import numpy as np

from tallies.arrays import Floats, Seed, generator, quantile_levels
from tallies.beliefs.observations import Successes
from tallies.beliefs.versus import Versus
from tallies.experiments.measures import ArmMeasure
from tallies.experiments.posteriors import Aim, table_row
from tallies.fitting.fit import fit

# How much an arm's log odds or log rate departs from its usual lead, between segments. Lifts
# that differ by a third are ordinary under it, and its tail lets the data show more.
BETWEEN_SEGMENTS = "HalfStudentT(3, 0.25)"
_MANY = 10  # segments, which show how their levels are spread; fewer each get their own
_BORROWED = 20  # degrees of freedom that a segment's dispersion takes from that of all


def by_segment(measure: ArmMeasure, aim: Aim, ess: int, rng: Seed) -> list[list[dict[str, float]]]:
    """The table's columns for each segment and arm."""
    draws = _draws(measure, ess, generator(rng))
    return [_compared(draws[:, at], aim, measure.scale.has_lift) for at in range(draws.shape[1])]


def _draws(measure: ArmMeasure, ess: int, rng: np.random.Generator) -> Floats:
    """The measure, (draw, segment, arm)."""
    sums, worth = measure.sums, measure.trials_per_unit(axis=1) / _inflation(measure)
    count, size = measure.whole(sums.total * worth[:, None], sums.size * worth[:, None])
    segment, arm = np.indices(size.shape).reshape(2, -1)
    cells = {"arm": arm, "segment": segment, "cell": np.arange(arm.size)}
    few = len(size) < _MANY and size.any(axis=1).all()
    right = f"C(arm) + {'C(segment)' if few else '(1 | segment)'} + (1 | cell)"
    formula, family = (
        (f"count | trials(size) ~ {right}", "binomial")
        if measure.kind is Successes
        else (f"count ~ {right} + offset(log(size))", "poisson")
    )
    fitted = fit(
        formula,
        {**cells, "count": count.ravel(), "size": size.ravel()},
        family=family,
        priors={"sd(Intercept|cell)": BETWEEN_SEGMENTS},
        ess=ess,
        rng=rng,
    )
    rates = fitted.predict({**cells, "size": np.ones(arm.size)}, rng=rng).draws
    lowest, rise = measure.span
    return lowest + rise * rates.reshape(-1, *size.shape)


def _inflation(measure: ArmMeasure) -> Floats:
    """Each segment's dispersion: users of a busier one differ more."""
    ratio, freedom = measure.dispersion(axis=1)
    common = ratio @ freedom / freedom.sum() if freedom.any() else 1
    return ((ratio * freedom + common * _BORROWED) / (freedom + _BORROWED)).clip(1)


def _compared(draws: Floats, aim: Aim, has_lift: bool) -> list[dict[str, float]]:
    """As `posteriors.compared`, from draws (draw, arm)."""
    levels, good, control = quantile_levels(aim.mass), aim.sign * draws, draws[:, 0]
    rows = []
    for arm, own in enumerate(draws.T):
        _, lower, upper = np.quantile(own, levels)
        shortfall = good.max(axis=1) - good[:, arm]
        lifts = np.quantile(own / control - 1, levels) if has_lift else [np.nan] * 3
        chance = (aim.sign * (own - control) > aim.margin).mean()
        contrast = Versus(chance, *lifts, *np.quantile(own - control, levels)) if arm else Versus()
        ranked = (shortfall == 0).mean(), shortfall.mean()
        rows.append(table_row(own.mean(), lower, upper, *ranked, *contrast))
    return rows
