"""Counts of events, from 0 up."""

from tallies.families.supports.base import Support


class CountSupport(Support):
    name = "counts"
    quantity = "expected count of {}"
    bounded = False
    has_exposure = True
