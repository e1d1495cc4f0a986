"""Sliders for a distribution or an update, in a notebook. Only `widgets` needs ipywidgets."""
