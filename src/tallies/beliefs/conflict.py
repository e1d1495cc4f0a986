"""Notice when the data are a surprise to the prior."""

import numpy as np

from tallies.beliefs.observations import Tally
from tallies.distributions import Continuous, Mixture, display

_RARE = 0.005  # the prior's probability of a count this extreme, on one side
_DIP = np.log(0.1)  # the count's probability, beside that of the count that was expected


def conflict_notes(prior: Continuous, tally: Tally) -> tuple[str, ...]:
    """A sentence if the prior, or the main part of a mixture, did not expect the count.

    A vague prior makes every count rare. So the count must also be much less probable than the
    expected one, both on its own axis and on the log or log-odds axis.
    """
    subject, advice = "The prior", "Check that both are about the same thing."
    if isinstance(prior, Mixture):
        prior = prior.components[int(prior.weights.argmax())]
        subject = f"The prior's main component, {prior!r},"
        advice = "The posterior shifts weight to any component that fits them better."
    predictive = tally.predictive(prior, tally.size)
    expected = predictive.mean()
    if not expected < 1e15:
        expected = tally.size * prior.median()
    counts = np.array([tally.count, np.round(expected)])
    dip = np.subtract(*predictive.logpmf(counts))
    if max(dip, dip + np.subtract(*np.log(tally.information(counts)))) > _DIP:
        return ()
    low = tally.count < expected
    tail = predictive.cdf(tally.count) if low else predictive.sf(tally.count - 1)
    if tail > _RARE:
        return ()
    chance = f"of {display.number(tail, 2)}" if tail > 1e-12 else "below 1e-12"
    return (
        f"The prior and the data conflict. {subject} expected about {display.number(expected, 3)}, "
        f"and gave {tally.count:.0f} or {'fewer' if low else 'more'} a probability {chance}. "
        f"{advice}",
    )
