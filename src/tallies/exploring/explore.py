"""`explore`: what it accepts, and where its sliders start."""

from importlib.util import find_spec
from reprlib import repr as brief
from typing import Any

from numpy.typing import ArrayLike

from tallies.beliefs import Update, update
from tallies.beliefs.observations import Successes
from tallies.distributions import Beta, Dirichlet, Distribution, parse_belief
from tallies.distributions.parametric import Parametric
from tallies.errors import InputError, TalliesError
from tallies.exploring.forms import example
lazy from tallies.exploring.widgets import Explorer


def explore(
    distribution: Any = Beta,
    *,
    successes: ArrayLike | None = None,
    trials: ArrayLike | None = None,
    events: ArrayLike | None = None,
    exposure: ArrayLike | None = None,
    counts: Any = None,
    form: str | None = None,
) -> Explorer:
    """Sliders for a distribution or an update, beside its picture and numbers, in a notebook.

    The result's `.value` is the distribution as it now stands. It needs the `explore` extra.

    Args:
        distribution: Where to start: a distribution, its text, its class, or a result of `update`.
            With data it is the prior, and may be any that `update` takes.
        successes: With `trials`, data about a chance, which get sliders too.
        trials: The number of trials.
        events: With `exposure`, data about a rate.
        exposure: The time, area or number of units in which they were counted; 1 if left out.
        counts: The count in each category, for a `Dirichlet`.
        form: The way of writing it to start with, such as `"mode, concentration"`.
    """
    if find_spec("ipywidgets") is None:
        raise TalliesError('explore needs ipywidgets: pip install "tallies[explore]".')
    names = ("successes", "trials", "events", "exposure", "counts")
    given = zip(names, (successes, trials, events, exposure, counts), strict=True)
    data: dict[str, Any] = {name: value for name, value in given if value is not None}
    if isinstance(distribution, Update):
        if data:
            raise InputError("An update has its data. To add more, explore its .posterior.")
        return Explorer(distribution.prior, _data_of(distribution), form)
    if isinstance(distribution, str):
        distribution = parse_belief(distribution)
    elif isinstance(distribution, type) and issubclass(distribution, Parametric):
        distribution = example(distribution)
    if data:
        result = update(distribution, **data)  # which gives a Dirichlet the counts' names
        return Explorer(distribution if counts is None else result.prior, _data_of(result), form)
    if isinstance(distribution, Distribution):
        distribution._require_single("explore")
    elif not hasattr(distribution, "marginals"):
        raise InputError(
            f"Cannot explore {brief(distribution)}. Give a tallies distribution that has a plot, "
            "such as Beta(2, 2), or a prior with its data."
        )
    return Explorer(distribution, {}, form)


def _data_of(result: Update) -> dict[str, Any]:
    """The arguments that give an update from its prior, with rows added up."""
    if isinstance(result.prior, Dirichlet):
        return {"counts": (result.posterior.alpha - result.prior.alpha).round()}
    assert result.belief is not None
    support = {"support": result.belief.support}
    if (tally := result.tally) is None:
        return {"log_likelihood": result.log_likelihood} | support
    name = "successes" if isinstance(tally, Successes) else "events"
    return {name: tally.count, tally.size_name: tally.size} | support
