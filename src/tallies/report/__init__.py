"""A fit as one self-contained HTML page. Nothing here computes statistics."""
