"""Draws of a few numbers, with their labels: the result of every mean, effect and total."""
