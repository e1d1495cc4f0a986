"""Columns of raw data, from any kind of table. Nothing here knows of formulas."""
