"""What a fit says: predictions, effects, checks, comparisons and shrinkage."""
