"""`fit`, `fit_each` and `Fit`: what users call, on top of the layers that do the work."""
