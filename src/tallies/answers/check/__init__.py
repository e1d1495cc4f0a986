"""Whether the data look like those that the fit simulates."""
