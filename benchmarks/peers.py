"""The same workloads in Bambi and in hand-written NumPyro. Each gives (seconds, smallest ESS)."""

import re

import formulaic
import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

from benchmarks import compiled_peers
from benchmarks.harness import timed


def smallest_ess(arrays):
    """The smallest bulk ESS of arrays (chain, draw, ...), by ArviZ for everyone."""
    return min(
        np.min(array_stats.ess(np.asarray(each), chain_axis=0, draw_axis=1)) for each in arrays
    )


def outcome_columns(workload):
    """The outcome's name, and that of the trials or None."""
    return re.fullmatch(r"(\w+)(?: \| trials\((\w+)\))?", workload.left).groups()


def bambi_fit(workload, data):
    outcome, trials = outcome_columns(workload)
    family = {"gamma_poisson": "negativebinomial", "ordinal": "cumulative"}
    if workload.family == "ordinal":
        data = data.assign(**{outcome: pd.Categorical(data[outcome], ordered=True)})
    formula = f"{f'p({outcome}, {trials})' if trials else outcome} ~ {workload.right}"
    family = family.get(workload.family, workload.family)
    return compiled_peers.bambi_fit(formula, data, family=family)


def numpyro_model(workload, data, centred, merged):
    """Standardised columns, float64, and a direct form of each likelihood."""
    import jax.numpy as jnp
    import numpyro
    from jax.nn import log_sigmoid, sigmoid
    from jax.scipy.special import gammaln
    from numpyro import distributions as dist

    outcome, trials = outcome_columns(workload)
    weights = 1.0
    if merged:
        data = data[[outcome, *formulaic.Formula(workload.fixed).required_variables]]
        data = data.value_counts().reset_index(name="weight")
        weights = data["weight"].to_numpy(float)
    x = np.asarray(formulaic.model_matrix(workload.fixed, data), float)[:, 1:]
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    y, n = data[outcome].to_numpy(), data[trials].to_numpy() if trials else None
    groups = {group: pd.factorize(data[group])[0] for group in workload.groups}
    distinct, counts = np.unique(y, return_counts=True)

    def model():
        eta = x @ numpyro.sample("slopes", dist.Normal(0, 2.5).expand([x.shape[1]]))
        for name, index in groups.items():
            sd = numpyro.sample(f"sd {name}", dist.HalfNormal(2.5))
            prior = dist.Normal(0, sd if centred else 1).expand([index.max() + 1])
            eta += (numpyro.sample(f"effects {name}", prior) * (1 if centred else sd))[index]
        if workload.family == "ordinal":
            ordered = dist.ImproperUniform(dist.constraints.ordered_vector, (), (y.max() - 1,))
            cutpoints = numpyro.sample("cutpoints", ordered)
            edges = jnp.concatenate([jnp.array([-50.0]), cutpoints, jnp.array([50.0])])
            numpyro.factor("prior", dist.Logistic(0, 1).log_prob(cutpoints).sum())
            log_mass = jnp.log(sigmoid(edges[y] - eta) - sigmoid(edges[y - 1] - eta))
            return numpyro.factor("y", (weights * log_mass).sum())
        eta += numpyro.sample("intercept", dist.Normal(0, 2.5))
        if workload.family == "poisson":
            return numpyro.factor("y", (y * eta - jnp.exp(eta)).sum())
        if workload.family == "binomial":
            return numpyro.factor("y", (y * eta + n * log_sigmoid(-eta)).sum())
        size = numpyro.sample("spread", dist.Exponential(1)) ** -2
        if workload.family == "beta_binomial":
            a, b = size * sigmoid(eta), size * sigmoid(-eta)
            rising = gammaln(a + y) - gammaln(a) + gammaln(b + n - y) - gammaln(b)
            return numpyro.factor("y", (rising - gammaln(size + n) + gammaln(size)).sum())
        gammas = counts @ (gammaln(distinct + size) - gammaln(size))
        rest = y * (eta - jnp.log(size)) - (y + size) * jnp.log1p(jnp.exp(eta) / size)
        return numpyro.factor("y", gammas + rest.sum())

    return model


def numpyro_sampling(workload, data, *, centred=False, dense=True, merged=False, draws=1000):
    return numpyro_run(numpyro_model(workload, data, centred, merged), dense, draws)


def numpyro_run(model, dense=True, draws=1000):
    """Warm-up and sampling of four chains in one compiled loop, with compiling left out."""
    import jax
    import numpyro
    from numpyro.infer import hmc, init_to_feasible, util

    numpyro.enable_x64()
    info = util.initialize_model(jax.random.key(0), model, init_strategy=init_to_feasible)
    start, step = hmc.hmc(info.potential_fn)
    warmup = draws // 2
    top = [name for name in info.param_info.z if not name.startswith("effects")]
    if dense and sum(each.size for each in info.param_info.z.values()) > 60:
        dense = [tuple(top)]  # a short warm-up cannot learn a larger matrix

    def chain(state):
        def advance(state, _):
            state = step(state)
            return state, state.z

        return jax.lax.scan(advance, state, length=warmup + draws)[1]

    states = [
        start(info.param_info, warmup, dense_mass=dense, rng_key=jax.random.key(seed))
        for seed in range(4)
    ]
    compiled = jax.jit(chain).lower(states[0]).compile()
    elapsed, chains = timed(lambda: jax.block_until_ready([compiled(each) for each in states]))
    return elapsed, smallest_ess(np.array([c[name][warmup:] for c in chains]) for name in top)


def best_numpyro(workload, data, merged=False):
    """The best of dense and diagonal metrics, and of centred and non-centred effects."""
    runs = [
        numpyro_sampling(workload, data, centred=centred, dense=dense, merged=merged)
        for centred in {False, bool(workload.groups)}
        for dense in (True, False)
    ]
    return max(runs, key=lambda run: run[1] / run[0])
