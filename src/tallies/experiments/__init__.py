"""Experiments from plan to decision, and priors from earlier studies."""
