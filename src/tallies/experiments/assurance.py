"""The chance that more data will make a winner."""

import numpy as np

from tallies.beliefs.conjugate import is_conjugate
from tallies.beliefs.observations import Successes
from tallies.beliefs.versus import versus
from tallies.distributions import Continuous, Mixture
from tallies.experiments.measures import ArmMeasure
from tallies.experiments.posteriors import Aim, inflation
from tallies.experiments.trial import Trial

_SHARES = (np.arange(20_000) + 0.5) / 20_000


def chances_of_success(
    measure: ArmMeasure, posteriors: list[Continuous], more: float, aim: Aim
) -> list[float]:
    """For each arm after the control, the assurance of a plan that starts from today's beliefs."""
    sizes = more * measure.trials_per_unit() / inflation(measure)
    sizes = np.rint(sizes) if measure.kind is Successes else sizes
    beliefs = [_conjugate(each, measure) for each in posteriors]
    chances = []
    for arm in range(1, len(beliefs)):
        if sizes[0] and sizes[arm]:
            pair = beliefs[0], beliefs[arm]
            trial = Trial(measure.kind, pair, pair, aim.margin / measure.span[1], 1, aim.sign)
            chances.append(float(trial.power((sizes[0], sizes[arm]), aim.threshold)[-1]))
        else:
            today = versus(posteriors[arm], posteriors[0], aim.mass, aim.margin, aim.sign)
            chances.append(float(today.p_better > aim.threshold))
    return chances


def _conjugate(posterior: Continuous, measure: ArmMeasure) -> Continuous:
    if is_conjugate(posterior, measure.kind):
        return posterior
    lowest, rise = measure.span
    family = measure.kind.conjugate.__name__
    return Mixture.from_draws((posterior.ppf(_SHARES) - lowest) / rise, family)
