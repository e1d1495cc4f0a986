"""Successes in a known number of trials."""

from tallies.families.supports.base import Support


class TrialSupport(Support):
    name = "successes"
    quantity = "probability of {}"
    has_trials = True
