"""The summary of each group's effects."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tallies.arrays import Floats, quantile_levels, spans
from tallies.distributions import checks
from tallies.errors import InputError
from tallies.inference.diagnostics import diagnose
from tallies.inference.record import CHAINS
from tallies.regression.integrated.effects import ConditionalEffects
from tallies.regression.record import Fitted
from tallies.regression.summary import COLUMNS, statistics

BATCH_CELLS = 1_000_000
MANY_GROUPS = 2000  # with these the sd is so well known that one shape serves all its draws


def group_table(fit: Fitted, mass: float) -> pd.DataFrame:
    """See `Fit.group_effects`."""
    terms, mass = fit.design.recipe.groups, checks.mass(mass)
    if not terms:
        raise InputError("This model has no group effects. Add a term such as (1 | group).")
    labels = [
        pd.MultiIndex.from_product(
            [[term.factor], term.labels, term.columns.names], names=["factor", "group", "term"]
        )
        for term in terms
    ]
    is_single = len(labels) == len(terms[0].columns.names) == 1
    by_quadrature = fit.nodes and is_single and len(labels[0]) >= MANY_GROUPS
    values = _by_quadrature(fit, mass) if by_quadrature else _from_draws(fit, mass)
    table = pd.DataFrame(values, labels[0].append(labels[1:]), COLUMNS)
    table.attrs["mass"] = mass
    return table


def _from_draws(fit: Fitted, mass: float) -> Floats:
    parts = []
    for term, effects in zip(fit.design.recipe.groups, fit.parameters.effects, strict=True):
        for span in spans(len(term.labels), BATCH_CELLS // effects[..., 0].size):
            in_user_units = (term.columns.to_user @ effects[..., span]).T
            parts.append(
                statistics(in_user_units.reshape(-1, CHAINS, len(effects) // CHAINS), mass)
            )
    return np.concatenate(parts)


def _by_quadrature(fit: Fitted, mass: float) -> Floats:
    """No effect is drawn, so each is as accurate as the parameters that it depends on."""
    top = replace(fit.parameters, effects=())
    effects = ConditionalEffects(fit.family, fit.design, top, fit.nodes, fit.ess**-0.5)
    found = effects.marginals(quantile_levels(mass))
    found *= fit.design.recipe.groups[0].columns.to_user[0, 0]
    bulk, _, rhat = diagnose(np.array(list(fit.draws.values())))
    return np.column_stack([*found, np.tile([bulk.min(), rhat.max()], (found.shape[1], 1))])
