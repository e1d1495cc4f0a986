"""The prior of the top-level parameters: given, by default, as a density, and as draws."""
