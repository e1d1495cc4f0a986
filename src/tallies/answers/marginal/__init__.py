"""Averages over rows, and how they change with a variable."""
