"""`experiment`: from the rows of a test to a decision."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from tallies.answers.presentation import names_in
from tallies.arrays import Seed
from tallies.beliefs.result import distribution_of
from tallies.distributions import Continuous, checks
from tallies.errors import InputError, listing
from tallies.experiments import arguments
from tallies.experiments.balance import balance_notes, planned_shares
from tallies.experiments.measures import RatingMeasure
from tallies.experiments.numbers import heavy_prior_notes
from tallies.experiments.posteriors import Aim, arm_posterior, compared, inflation
from tallies.experiments.reading import Readings, observe, position_of
from tallies.experiments.result import Experiment
from tallies.experiments.sentences import Telling
lazy from tallies.experiments.segments import by_segment

FORMS = ("successes", "successes, trials", "events", "events, exposure", "rating")
_WORTH_SAYING = 1.2  # a dispersion above this widens intervals by a tenth


def experiment(
    data: Any,
    *,
    arm: str,
    successes: str | None = None,
    trials: str | None = None,
    events: str | None = None,
    exposure: str | None = None,
    rating: str | None = None,
    levels: Sequence[Any] | None = None,
    scores: Sequence[float] | Mapping[Any, float] | None = None,
    weights: str | None = None,
    control: Any = None,
    by: str | Sequence[str] | None = None,
    user: str | Literal[False] | None = None,
    day: str | Literal[False] | None = None,
    prior: Any = None,
    better: str = "higher",
    threshold: float | None = None,
    margin: float = 0,
    split: Sequence[float] | Mapping[Any, float] | None = None,
    mass: float = 0.95,
    ess: int = 4000,
    rng: Seed = None,
) -> Experiment:
    """Compare the arms of a randomised test with its control, and say which to choose.

    Args:
        data: A pandas, polars or Arrow table, or a dict of columns, with a row per user or sums.
        arm: The column that says which arm a row is in.
        successes: The column of conversions: 0 and 1, or yes and no, unless `trials` is given.
        trials: The column of their trials.
        events: In place of `successes`, a column of counts.
        exposure: The column of their exposures. Without it, each row has an exposure of 1.
        rating: In place of `successes`, a column of ratings, whose mean score is compared.
        levels: The ratings from lowest to highest; or [failure, success].
        scores: A number for each level. By default the levels themselves, or else 1, 2, ...
        weights: The column of how many users each row stands for, as in a table of counts by arm
            and rating.
        control: The arm to compare with. By default, one with a name such as `control`, `placebo`
            or `old`; or else the first in order.
        by: One or more columns, within whose values to compare the arms too.
        user: The column that names who was randomised. A user's rows then count as one, and a
            user in two arms is left out. By default, one with a name such as `user_id`; `False`
            for none.
        day: The column of when each user entered the test. If the split changed on the way, every
            arm is given the same mix of days. By default, one with a name such as `date` or
            `assigned_at`; `False` for none.
        prior: The prior of every arm, (control, the others), or a dict by arm; by default, a vague
            one. Ratings take a `Dirichlet`. It applies to the overall result.
        better: `"higher"` or `"lower"`.
        threshold: The probability of being better than the control that makes a winner. By
            default 0.975 for one treatment; several share the 0.025.
        margin: The difference that counts as better.
        split: The arms' planned shares, by arm or with the control first. By default, equal.
        mass: The probability that each interval holds.
        ess: The effective sample size of the model of segments.
        rng: A seed or a NumPy Generator for that model. Nothing else is random.
    """
    outcome = {"successes": successes, "trials": trials, "events": events, "exposure": exposure}
    checks.chosen_form("experiment", FORMS, **outcome, rating=rating)
    if arm is None:
        raise InputError("arm is None; give the name of the column that holds the arms.")
    sign, margin = arguments.sign_of(better), arguments.number("margin", margin)
    threshold = None if threshold is None else arguments.fraction("threshold", threshold)
    columns = tuple(names_in(by))
    roles = {"arm": arm, **outcome, "rating": rating, "weights": weights, "user": user, "day": day}
    seen = observe(data, roles, columns, control, levels, scores)
    shared = 1 - (1 - arguments.THRESHOLD) / (len(seen.arms) - 1)
    aim = Aim(sign, margin, threshold or round(shared, 5), checks.mass(mass))
    measure, priors = seen.measure, _priors(prior, seen)
    notes = balance_notes(seen, planned_shares(split, seen.arms)) + seen.notes

    posteriors = []
    for at, name in enumerate(seen.arms):
        posterior, remarks = arm_posterior(measure, priors[at], at)
        posteriors.append(posterior)
        notes += [f"{name}: {remark}" for remark in remarks]
    overall = compared(posteriors, aim)
    segments = by_segment(measure, aim, ess, rng) if len(seen.segments) > 1 else [overall]
    if prior is not None:
        notes += _prior_notes(seen, posteriors)
    notes += _dispersion_notes(seen) + _emptiness_notes(seen, prior)
    before, after = (frozendict(zip(seen.arms, each, strict=True)) for each in (priors, posteriors))
    told = Telling(seen, aim, overall, segments, columns, before)
    return Experiment(after, before, columns, tuple(notes), told)


def _priors(given: Any, seen: Readings) -> list[Any]:
    priors = [seen.measure.vague_prior()] * len(seen.arms)
    if isinstance(given, Mapping):
        for arm, prior in given.items():
            priors[position_of(arm, seen.arms)] = distribution_of(prior)
    elif given is not None:
        control, others = map(distribution_of, arguments.pair("prior", given))
        priors = [control] + [others] * (len(priors) - 1)
    return priors


def _prior_notes(seen: Readings, posteriors: list[Continuous]) -> list[str]:
    measure = seen.measure
    unaided = [arm_posterior(measure, measure.vague_prior(), at)[0] for at in range(len(seen.arms))]
    notes = heavy_prior_notes(seen.arms, posteriors, unaided, measure.scale)
    if len(seen.segments) > 1:
        notes.append("The prior is for the overall result. Segments borrow only from one another.")
    return notes


def _dispersion_notes(seen: Readings) -> list[str]:
    ratios = inflation(seen.measure)
    if ratios.max() < _WORTH_SAYING:
        return []
    alike = seen.measure.sums.within_strata is not None
    where = "" if alike else f", in {listing([seen.arms[ratios.argmax()]])}"
    return [
        f"{'Users' if seen.measure.by_user else 'Rows'} vary up to {ratios.max():,.1f} times as "
        f"much as chance alone would make them{where}. The intervals allow for that."
    ]


def _emptiness_notes(seen: Readings, prior: Any) -> list[str]:
    counts = seen.measure.sums.total.sum(axis=0)
    empty = [arm for arm, count in zip(seen.arms, counts, strict=True) if not count]
    if not empty or prior is not None or isinstance(seen.measure, RatingMeasure):
        return []
    return [
        f"Nothing was counted in {listing(empty)}, so the data set only an upper limit there. The "
        "size of the lift comes from the prior, which puts a smaller arm higher."
    ]
