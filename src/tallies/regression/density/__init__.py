"""The log posterior of the top-level parameters, as a sum over blocks of rows."""
