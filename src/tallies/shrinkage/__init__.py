"""Many proportions or rates, each pulled towards what the others show."""
