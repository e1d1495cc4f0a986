"""The kinds of outcome. A family names its own, so they need no registry."""

from tallies.families.supports.base import Support
from tallies.families.supports.counts import CountSupport
from tallies.families.supports.ratings import RatingSupport
from tallies.families.supports.trials import TrialSupport

__all__ = ["CountSupport", "RatingSupport", "Support", "TrialSupport"]
