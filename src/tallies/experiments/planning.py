"""`plan`: how many are needed, and when to stop."""

from numbers import Real
from typing import Any

import numpy as np

from tallies.beliefs.conjugate import is_conjugate
from tallies.beliefs.observations import Events, Successes, Tally
from tallies.beliefs.priors import belief_from, vague_prior
from tallies.beliefs.result import distribution_of
from tallies.distributions import Continuous, checks
from tallies.errors import InputError
from tallies.experiments import arguments
from tallies.experiments.plan_result import Plan
from tallies.experiments.recursion import Truth
from tallies.experiments.trial import Sizes, Trial, mean_of

MOST_LOOKS = 400
RAREST_FALSE_WINS = 1e-5  # the recursion's error is a hundredth of this


def plan(
    control: Any,
    treatment: Any,
    *,
    trials: float | tuple[float, float] | None = None,
    power: float | None = None,
    threshold: float | None = None,
    false_wins: float | None = None,
    margin: float = 0,
    looks: int = 1,
    prior: Any = None,
    rates: bool = False,
    better: str = "higher",
    allocation: float = 1,
) -> Plan:
    """Work out how a test of two arms will behave, or how large it must be.

    The treatment wins if, at any of `looks` evenly spaced looks, P(treatment - control > margin)
    exceeds `threshold`. Nothing is simulated.

    Args:
        control: Its true chance or rate: a number, or a distribution to average over.
        treatment: The same for the treatment, usually with the smallest gain worth finding.
        trials: The trials or exposure of each arm at the last look, or (control, treatment).
        power: In place of `trials`, the chance of a win for which to find them.
        threshold: The probability that the rule asks for; 0.975 by default.
        false_wins: In place of `threshold`, the chance of a false win for which to find it.
        margin: The difference to exceed. Below zero, it asks for "not much worse".
        looks: How often the rule is tried.
        prior: The prior of the analysis, or (control, treatment): a Beta, a Gamma for rates, or a
            `Mixture` of them. By default Beta(1, 1), or a Gamma that is as vague in any unit.
        rates: Plan for events per exposure, and not for successes in trials.
        better: `"lower"` turns the rule into P(control - treatment > margin).
        allocation: With `power`, the treatment's size over the control's.

    Raises:
        InputError: If an argument cannot be used, or no size or threshold meets the aims.
    """
    checks.chosen_form("plan", ("trials", "power"), trials=trials, power=power)
    kind = Events if rates else Successes
    first, notes = _truth("control", control, kind)
    second, more = _truth("treatment", treatment, kind)
    if not (highest := max(mean_of(first), mean_of(second))):
        raise InputError("Both rates are 0, so nothing would ever be counted.")
    trial = Trial(
        kind,
        (first, second),
        _priors(vague_prior(kind, 1 / highest) if prior is None else prior, kind),
        arguments.number("margin", margin),
        _looks(looks),
        arguments.sign_of(better),
    )
    _check_margin(trial)
    if threshold is not None and false_wins is not None:
        raise InputError("false_wins decides the threshold, so give only one of the two.")
    threshold = arguments.THRESHOLD if threshold is None else threshold
    threshold = arguments.fraction("threshold", threshold)
    allocation = checks.single("allocation", checks.positive("allocation", allocation))
    if false_wins is not None:
        false_wins = arguments.fraction("false_wins", false_wins)
        if false_wins < RAREST_FALSE_WINS:
            raise InputError(f"false_wins is {false_wins:g}; the least is {RAREST_FALSE_WINS:g}.")

    if power is None:
        if allocation != 1:
            raise InputError("allocation goes with power. Give trials as (control, treatment).")
        sizes = _sizes(trials, trial)
        threshold = threshold if false_wins is None else trial.threshold_for(sizes, false_wins)
    elif false_wins is None:
        sizes = trial.sizes_for(arguments.fraction("power", power), threshold, allocation)
    else:
        sizes, threshold = trial.solved(arguments.fraction("power", power), false_wins, allocation)

    won = trial.power(sizes, threshold)
    stops = np.diff(np.append(won[:-1], 1), prepend=0)
    given: Any = tuple(map(int, sizes)) if kind is Successes else sizes
    average: Any = tuple((stops @ trial.schedule(sizes)).tolist())
    if not arguments.is_pair(trials) and allocation == 1:
        given, average = given[0], average[0]
    solved = false_wins is not None
    return Plan(given, threshold, float(won[-1]), average, trial, sizes, solved, notes + more)


def _truth(name: str, value: Any, kind: type[Tally]) -> tuple[Truth, tuple[str, ...]]:
    """A rate that is assumed, and notes on what was done to it."""
    value = distribution_of(value)
    if hasattr(value, "logpdf"):
        cut = belief_from(value, None, kind.support)
        assert cut.distribution is not None
        return cut.distribution, tuple(
            note.replace("The prior", f"The {name}'s distribution") for note in cut.notes
        )
    if kind is Successes and isinstance(value, Real) and float(value) > 1:
        raise InputError(
            f"{name} is {float(value):g}, which is no chance. Write 5% as 0.05, or ask for rates "
            "if it is events per exposure."
        )
    return checks.single(name, checks.not_negative(name, value)), ()


def _priors(given: Any, kind: type[Tally]) -> tuple[Continuous, Continuous]:
    control, treatment = map(distribution_of, arguments.pair("prior", given))
    for prior in (control, treatment):
        if not is_conjugate(prior, kind) or prior.batch_shape:
            raise InputError(
                f"The prior is {prior!r}; for a {kind.unknown}, a plan needs a "
                f"{kind.conjugate.__name__} or a Mixture of them. Mixture.from_draws makes one."
            )
    return control, treatment


def _looks(looks: Any) -> int:
    count = checks.single("looks", checks.whole("looks", looks))
    if not 1 <= count <= MOST_LOOKS:
        raise InputError(f"looks is {count:.0f}; give a whole number from 1 to {MOST_LOOKS}.")
    return int(count)


def _check_margin(trial: Trial) -> None:
    control = mean_of(trial.truths[0])
    if not 0 <= control + trial.sign * trial.margin <= trial.kind.support[1]:
        raise InputError(
            f"margin is {trial.margin:g}, and no {trial.kind.unknown} is that far from the "
            f"control's {control:g}. It is a difference: write one percentage point as 0.01."
        )


def _sizes(trials: Any, trial: Trial) -> Sizes:
    control, treatment = (
        checks.single("trials", trial.kind.checked_size(checks.positive("trials", each)))
        for each in arguments.pair("trials", trials)
    )
    if trial.kind is Successes and min(control, treatment) < trial.looks:
        raise InputError(
            f"There are {trial.looks} looks at {min(control, treatment):.0f} trials. Give the "
            "trials at the last look, with at least one for each."
        )
    return control, treatment
