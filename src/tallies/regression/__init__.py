"""From a design and a family to a checked posterior."""
