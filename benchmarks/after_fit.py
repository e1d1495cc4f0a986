"""What follows a fit, on the shapes of table that make it slow, in CPU time."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import tallies as tl
from benchmarks.harness import duration, print_table, print_versions, timed, use_cores

HEADER = [
    "table",
    "fit",
    "`group_effects()`",
    "`predict().summary()`",
    "`effect` of the factor",
    "`check()`",
    "`r2()`",
    "`report`",
]


def simulated(size, rng, levels=3, **groups):
    """A number, a factor and any grouping factors, with their linear predictor."""
    data = pd.DataFrame({"x": rng.normal(size=size)})
    score = 0.3 * data["x"]
    for name, count in {"a": levels, **groups}.items():
        codes = rng.integers(count, size=size)
        data[name], score = pd.Categorical(codes), score + rng.normal(0, 0.6, count)[codes]
    return data, score


def tables(rng):
    data, score = simulated(2000, rng)
    rating = np.rint(50 + 12 * (score + rng.logistic(size=len(data)))).clip(1, 100)
    yield "2,000 ratings on 100 levels", data.assign(y=rating), "", "ordinal"
    data, score = simulated(20_000, rng, levels=500)
    counts = data.assign(y=rng.poisson(np.exp(score)))
    yield "20,000 counts, a factor of 500 levels", counts, "", "poisson"
    data, score = simulated(10_000, rng, g=300, h=100)
    counts = data.assign(y=rng.poisson(np.exp(score)))
    yield "10,000 counts in 300 × 100 groups", counts, "+ (1 | g) + (1 | h)", "poisson"
    data, score = simulated(200_000, rng, g=50_000)
    clicks = data.assign(y=rng.logistic(size=len(data)) < score)
    yield "200,000 0/1 rows in 50,000 groups", clicks, "+ (1 | g)", "binomial"
    data, score = simulated(1_000_000, rng)
    yield "a million counts", data.assign(y=rng.poisson(np.exp(score))), "", "poisson"


def row(name, data, groups, family, page):
    elapsed, fit = timed(lambda: tl.fit(f"y ~ x + a {groups}", data, family=family, rng=0))
    calls = [
        fit.group_effects if groups else None,
        lambda: fit.predict().summary(),
        lambda: fit.effect("a").summary(),
        fit.check,
        fit.r2,
        lambda: fit.report(page),
    ]
    return [name, duration(elapsed), *(duration(timed(x)[0]) if x else "" for x in calls)]


def main():
    use_cores(1)
    print_versions()
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "report.html"
        tl.fit("visits ~ season", tl.dataset("visits"), family="poisson").report(page)  # imports
        print_table(HEADER, (row(*each, page) for each in tables(np.random.default_rng(0))))


if __name__ == "__main__":
    main()
