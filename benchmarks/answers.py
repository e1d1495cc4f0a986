"""Shrinkage, predictions, effects and LOO beside SciPy, Bambi and ArviZ, on simulated data."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

import tallies as tl
from benchmarks.compiled_peers import bambi_answers
from benchmarks.harness import (
    duration,
    print_table,
    print_versions,
    ratio,
    seconds,
    timed,
    use_cores,
)

MILLION = 1_000_000
DRAWS = 4000  # Bambi's default with four chains
PREDICTORS = [f"x{each}" for each in range(5)]
FORMULA = "y ~ treated + " + " + ".join(PREDICTORS)


def shrinkage_cases(rng):
    """A name, a table, the arguments of `shrink`, and the posteriors under the true prior."""
    for name, n in [
        ("1 to 200 trials", rng.integers(1, 201, MILLION)),
        ("1 to 1,000,000 trials", (10 ** rng.uniform(0, 6, MILLION)).astype(int)),
    ]:
        y = rng.binomial(n, rng.beta(3, 27, MILLION))
        yield (
            name,
            {"y": y, "n": n},
            {"successes": "y", "trials": "n"},
            stats.beta(3 + y, 27 + n - y),
        )
    n, x = rng.lognormal(1, 1, MILLION), rng.normal(size=MILLION)
    for name, rate, options in [
        ("continuous exposures", 2, {}),
        ("the same with a covariate", 2 * np.exp(-x / 3), {"covariates": "x"}),
    ]:
        y = rng.poisson(n * rng.gamma(3, 1 / rate, MILLION))
        arguments = {"events": "y", "exposure": "n", **options}
        yield name, {"y": y, "n": n, "x": x}, arguments, stats.gamma(3 + y, scale=1 / (rate + n))


def shrinkage_rows():
    tl.shrink({"y": [1, 4, 9]}, events="y", rng=0)
    for name, data, arguments, posteriors in shrinkage_cases(np.random.default_rng(0)):
        ours, _ = timed(lambda data=data, given=arguments: tl.shrink(data, **given, rng=0))
        theirs, _ = timed(lambda posteriors=posteriors: posteriors.interval(0.95))
        yield name, duration(ours), duration(theirs), ratio(theirs / ours)


def counts(size):
    rng = np.random.default_rng(size)
    data = pd.DataFrame(rng.normal(size=(size, len(PREDICTORS))), columns=PREDICTORS)
    treated = rng.random(size) < 0.5
    mean = np.exp(1 + data.to_numpy() @ np.linspace(-0.3, 0.3, len(PREDICTORS)) + 0.2 * treated)
    y = rng.poisson(mean * rng.gamma(2, 0.5, size))
    return data.assign(treated=np.where(treated, "yes", "no"), y=y)


def our_tasks(data):
    fit = tl.fit(FORMULA, data, family="gamma_poisson", ess=DRAWS, rng=0)
    fit = replace(fit, parameters=fit.parameters[:DRAWS])
    return {
        "predict, with intervals": lambda: fit.predict(data).summary(),
        "effect": lambda: fit.effect("treated").summary(),
        "loo": fit.loo,
        "check": fit.check,
    }


def answer_rows():
    for size in (100, 2000):
        data = counts(size)
        peers = bambi_answers(FORMULA, data, "treated", DRAWS)
        for name, task in our_tasks(data).items():
            ours = seconds(task, 3)
            theirs = peers.get(name)
            beside = (duration(theirs), ratio(theirs / ours)) if theirs else ("", "")
            yield f"{size:,}", name, duration(ours), *beside
    for name, task in our_tasks(counts(MILLION)).items():
        yield f"{MILLION:,}", name, duration(timed(task)[0]), "", ""


def main():
    use_cores(1)
    print_versions("scipy", peers=["bambi", "arviz"])
    header = ["a million rows", "`shrink`, prior included", "SciPy, intervals alone", "ratio"]
    print_table(header, shrinkage_rows())
    header = ["rows", f"task, with {DRAWS:,} draws", "tallies", "Bambi and ArviZ", "ratio"]
    print_table(header, answer_rows())


if __name__ == "__main__":
    main()
