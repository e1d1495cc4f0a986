"""Special functions that stay accurate at extreme arguments."""
