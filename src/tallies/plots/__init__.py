"""Figures of results. Nothing here computes statistics."""
