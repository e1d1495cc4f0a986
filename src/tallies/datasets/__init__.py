"""Small example tables, one for each kind of outcome."""

from tallies.datasets.registry import EXAMPLES, Example, dataset

__all__ = ["EXAMPLES", "Example", "dataset"]
