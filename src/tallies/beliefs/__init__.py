"""Beliefs about one unknown: updating them with data, and comparing them."""

from tallies.beliefs.arms import Comparison, compare_arms
from tallies.beliefs.result import Update
from tallies.beliefs.updating import update

__all__ = ["Comparison", "Update", "compare_arms", "update"]
