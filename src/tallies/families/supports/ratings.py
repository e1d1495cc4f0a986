"""Ratings on an ordered scale."""

from tallies.families.supports.base import Support


class RatingSupport(Support):
    name = "ratings"
    quantity = "probability of each level of {}"
