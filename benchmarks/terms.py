"""Curves, series and maps: `python -m benchmarks.terms curves|totals|scale|peers [--sets N]`.

`curves` needs R with mgcv, and `peers` NumPyro and arviz-stats. Times are CPU seconds on one core.
"""

import argparse
import io
import resource
import subprocess
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import tallies as tl
from benchmarks.harness import duration, print_table, ratio, timed, use_cores

ROWS = 400
CURVES = {
    "straight": lambda x: 0.5 + x,
    "wavy": lambda x: 1 + 0.7 * np.sin(4 * np.pi * x),
    "one sharp bump": lambda x: 0.7 + 1.3 * np.exp(-(((x - 0.6) / 0.05) ** 2) / 2),
}
MGCV = """
suppressMessages(library(mgcv))
for (one in split(data <- read.csv(file("stdin")), data$set)) {
  seconds <- system.time(fit <- gam(y ~ s(x, k = %d), poisson, one, method = "REML"))
  cat(sum(seconds[1:2]), predict(fit), "\n")
}
"""


def noise(count, correlation, sd, rng):
    steps = rng.normal(0, sd, count)
    steps[1:] *= np.sqrt(1 - correlation**2)
    return lfilter([1], [1, -correlation], steps)


def mgcv(tables, k):
    """For each table, the seconds and then the fitted linear predictor."""
    text = pd.concat([each.assign(set=at) for at, each in enumerate(tables)]).to_csv()
    run = subprocess.run(
        ["Rscript", "-e", MGCV % k], input=text, capture_output=True, text=True, check=True
    )
    return np.loadtxt(io.StringIO(run.stdout))


def curves(sets):
    def row(name):
        rng = np.random.default_rng(0)
        xs = rng.random((sets, ROWS))
        truth = CURVES[name](xs)
        tables = [pd.DataFrame({"x": x, "y": rng.poisson(np.exp(CURVES[name](x)))}) for x in xs]
        seconds, bands = [], []
        for table in tables:
            elapsed, fit = timed(lambda t=table: tl.fit("y ~ s(x)", t, family="poisson", rng=rng))
            seconds.append(elapsed)
            bands.append(fit.predict(quantity="link").summary()[["median", "lower", "upper"]])
        median, lower, upper = np.transpose(bands, (2, 0, 1))
        error, cells = np.sqrt(np.mean((median - truth) ** 2)), []
        for found in (mgcv(tables, k) for k in (10, 30)):
            cells += [f"{error / np.sqrt(np.mean((found[:, 1:] - truth) ** 2)):.2f}"]
            cells += [ratio(np.median(seconds) / np.median(found[:, 0]))]
        covered = np.mean((lower < truth) & (truth < upper))
        return name, f"{covered:.1%}", duration(np.median(seconds)), *cells

    against = [f"{what} / mgcv's, k = {k}" for k in (10, 30) for what in ("error", "time")]
    print_table(["curve", "95% bands cover", "time", *against], map(row, CURVES))


def totals(sets):
    """A year of daily counts under AR(0.8) noise, and the total of the next 30 days."""

    def row(formula, family):
        rng, covered = np.random.default_rng(0), 0
        for _ in range(sets):
            y = rng.poisson(np.exp(3 + noise(395, 0.8, 0.3, rng)))
            fit = tl.fit(formula, {"y": y[:365], "t": range(365)}, family=family, ess=200, rng=rng)
            month = fit.predict({"t": range(365, 395)}, "outcome", rng=rng).total().summary()
            covered += month["lower"].item() <= y[365:].sum() <= month["upper"].item()
        return f"`{formula}`, {family}", f"{covered} of {sets}"

    models = ("y ~ 1", "gamma_poisson"), ("y ~ ar1(t)", "poisson")
    print_table(["model", "the 95% interval covers"], (row(*each) for each in models))


def workload(term, size):
    """The arguments of `fit` for Poisson counts with one such term."""
    rng, x, more = np.random.default_rng(0), np.arange(size), {}
    if term == "s":
        x = rng.random(size)
        eta = CURVES["wavy"](x)
    elif term == "mo":
        x = rng.integers(0, 6, size)
        eta = 1 + np.array([0, 0.1, 0.15, 0.5, 0.55, 0.6])[x]
    elif term == "spatial":
        side = round(np.sqrt(size))
        pairs = [(a, a + 1) for a in x[:-1] if (a + 1) % side] + [(a, a + side) for a in x[:-side]]
        more["neighbours"] = pairs
        eta = 2 + 0.4 * np.sin(x % side / 3) * np.cos(x // side / 4) + rng.normal(0, 0.15, size)
    else:
        eta = 2 + noise(size, *{"ar1": (0.8, 0.3), "rw": (0.995, 0.5)}[term], rng)
    data = {"x": x, "y": rng.poisson(np.exp(eta))}
    return {"formula": f"y ~ {term}(x)", "data": data, "family": "poisson", **more}


def measured(term, size):
    tl.fit(**workload(term, 100), ess=100, rng=0)  # loads what a fit imports
    seconds, fit = timed(lambda: tl.fit(**workload(term, size), rng=0))
    return seconds, fit.summary()["ess"].min(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def scale(_):
    def row(term, size):
        with ProcessPoolExecutor(1) as pool:
            seconds, _, peak = pool.submit(measured, term, size).result()
        return f"`{term}`", f"{size:,}", duration(seconds), f"{peak / 1024:.0f} MB"

    sizes = {"rw": (1000, 10_000), "ar1": (1000, 10_000), "spatial": (300, 3000)}
    rows = (row(term, size) for term, own in sizes.items() for size in own)
    print_table(["term", "steps or areas", "time", "peak memory"], rows)


def numpyro_model(term, arguments, centred):
    """With the same basis and priors. Series and fields are tried centred and non-centred."""
    import jax
    import jax.numpy as jnp
    import numpyro
    from numpyro import distributions as dist

    x, y = arguments["data"]["x"], arguments["data"]["y"]
    design = tl.simulate_prior(**arguments, ess=100).design
    (own,), size = design.recipe.terms, len(x)
    rows = design.recipe.apply(arguments["data"]).rows
    if term == "mo":  # merged, as tallies does
        x, y, counts = np.arange(6), np.bincount(x, y), np.bincount(x)

    def normals(count, sd):
        prior = dist.Normal(0, sd if centred else 1).expand([count])
        return numpyro.sample("effects", prior) * (1 if centred else sd)

    def values(sd):
        if term == "s":
            slope = numpyro.sample("slope", dist.StudentT(4, 0, 2.5))
            return slope * rows.matrix()[1] + normals(own.size, sd) @ rows.terms[0].matrix
        if term == "spatial":
            share, field = numpyro.sample("share", dist.Beta(1, 1)), own.structure()
            variances = field.settings(np.ones((1, 2)))[0] ** 2
            return field.axes @ normals(size, sd * jnp.sqrt(1 - share + share * variances))
        if term == "rw":
            walk = jnp.append(0, jnp.cumsum(normals(size - 1, sd)))
            return walk - walk.mean()
        cor = 2 * numpyro.sample("cor", dist.Beta(2, 2)) - 1
        scales = sd * jnp.where(np.arange(size) > 0, jnp.sqrt(1 - cor**2), 1)
        if centred:
            u = numpyro.sample("effects", dist.Normal(0, 100).expand([size]).mask(False))
            numpyro.factor("u", dist.Normal(cor * jnp.append(0, u[:-1]), scales).log_prob(u).sum())
            return u
        return jax.lax.scan(lambda u, e: (cor * u + e,) * 2, 0.0, normals(size, scales))[1]

    def model():
        eta = numpyro.sample("intercept", dist.StudentT(4, 2, 2.5))
        if term == "mo":
            shares = numpyro.sample("shares", dist.Dirichlet(np.ones(5)))
            eta += numpyro.sample("b", dist.StudentT(4, 0, 2.5)) * jnp.append(0, shares.cumsum())
            return numpyro.factor("y", (y * eta - counts * jnp.exp(eta)).sum())
        scale = own.hyperparameters()[0].default.scale
        eta += values(numpyro.sample("sd", dist.FoldedDistribution(dist.StudentT(3, 0, scale))))
        return numpyro.factor("y", (y * eta - jnp.exp(eta)).sum())

    return model


def peers(_):
    from benchmarks.peers import numpyro_run, smallest_ess

    def row(term, size):
        arguments = workload(term, size)
        tl.fit(**arguments, ess=100, rng=1)
        fits = [timed(lambda seed=seed: tl.fit(**arguments, rng=seed)) for seed in range(7)]
        ours = np.median([smallest_ess(fit.draws.values()) / elapsed for elapsed, fit in fits])
        seconds = np.median([elapsed for elapsed, _ in fits])
        forms = (False,) if term == "mo" else (False, True)
        runs = [numpyro_run(numpyro_model(term, arguments, form)) for form in forms]
        theirs = max(ess / elapsed for elapsed, ess in runs)
        rates = f"{ours:,.0f}", f"{theirs:,.0f}", ratio(ours / theirs)
        return f"`{term}`", f"{size:,}", duration(seconds), *rates

    sizes = {"s": ROWS, "mo": 2000, "rw": 365, "ar1": 365, "spatial": 400}
    header = ["term", "rows", "time", "ESS per second", "NumPyro's", "ratio"]
    print_table(header, (row(*each) for each in sizes.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["curves", "totals", "scale", "peers"])
    parser.add_argument("--sets", type=int, default=100)
    options = parser.parse_args()
    use_cores()
    globals()[options.part](options.sets)
