"""Group effects: their covariance, and coordinates in which they are easy to sample."""
