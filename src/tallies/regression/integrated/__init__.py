"""Models whose many groups are independent, with each group's effects integrated out."""
