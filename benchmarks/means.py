"""Means, all pairs and totals beside Bambi's `interpret`, on the very same draws, in CPU time."""

import logging
import statistics
import tracemalloc
import warnings
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

import tallies as tl
from benchmarks.harness import duration, print_table, print_versions, ratio, timed, use_cores

DRAWS, CHAINS = 4000, 4  # Bambi's default
DOSES = list("abcd")
FORMULA = "y ~ dose + x + z"


def simulated(size):
    rng = np.random.default_rng(size)
    x, z, dose = *rng.normal(size=(2, size)), rng.integers(len(DOSES), size=size)
    y = rng.poisson(np.exp(1 + 0.2 * dose + 0.3 * x - 0.2 * z))
    return pd.DataFrame({"y": y, "dose": np.array(DOSES)[dose], "x": x, "z": z})


def fitted(data):
    fit = tl.fit(FORMULA, data, family="poisson", ess=DRAWS, rng=0)
    return replace(fit, parameters=fit.parameters[:DRAWS])


def our_tasks(fit, data):
    return {
        "means": lambda: fit.means("dose").summary()["mean"],
        "balanced means": lambda: fit.means("dose", over="balanced").summary()["mean"],
        "averages by dose": lambda: fit.predict().average("dose").summary()["mean"],
        "all pairs": lambda: fit.effect("dose", compare="pairs").summary()["mean"],
        "total": lambda: fit.predict(data).total().summary()["mean"],
    }


def their_tasks(fit, data):
    import bambi
    import xarray as xr

    draws = {name: each.ravel()[:DRAWS].reshape(CHAINS, -1) for name, each in fit.draws.items()}
    doses = np.stack([draws.pop(f"dose[T.{each}]") for each in DOSES[1:]], axis=-1)
    arrays = {name: (("chain", "draw"), each) for name, each in draws.items()}
    arrays["dose"] = ("chain", "draw", "dose_dim"), doses
    places = {"chain": range(CHAINS), "draw": range(DRAWS // CHAINS), "dose_dim": DOSES[1:]}
    posterior = xr.DataTree.from_dict(
        {
            "posterior": xr.Dataset(arrays, places),
            "observed_data": xr.Dataset({"y": ("__obs__", data.y)}, {"__obs__": data.index}),
        }
    )
    model = bambi.Model(FORMULA, data, family="poisson")
    model.build()

    def expected(rows):
        means = model.predict(posterior, data=rows, inplace=False)
        return means["predictions" if "predictions" in means.children else "posterior"]["mu"]

    def summaries(draws):
        for each in draws:
            each.quantile([0.5, 0.025, 0.975], ["chain", "draw"])
        return [float(each.mean()) for each in draws]

    def means():
        return [expected(data.assign(dose=each)).mean("__obs__") for each in DOSES]

    def by_dose():
        draws = expected(data)
        return [
            draws.isel(__obs__=(data.dose == each).to_numpy()).mean("__obs__") for each in DOSES
        ]

    def balanced():
        draws = expected(pd.DataFrame({"dose": DOSES, "x": data.x.mean(), "z": data.z.mean()}))
        return [draws.isel(__obs__=at) for at in range(len(DOSES))]

    # `interpret` has no means over the observed rows, and the nearest to a total is an average.
    interpret = bambi.interpret
    return {
        "means": (None, lambda: summaries(means())),
        "balanced means": (
            lambda: interpret.predictions(model, posterior, conditional="dose"),
            lambda: summaries(balanced()),
        ),
        "averages by dose": (
            lambda: interpret.predictions(model, posterior, average_by="dose"),
            lambda: summaries(by_dose()),
        ),
        "all pairs": (
            lambda: interpret.comparisons(model, posterior, {"dose": DOSES}, average_by="all"),
            lambda: summaries([b - a for a, b in combinations(means(), 2)]),
        ),
        "total": (
            lambda: interpret.predictions(model, posterior, average_by="all"),
            lambda: summaries([expected(data).sum("__obs__")]),
        ),
    }


def cpu_seconds(call, repeats):
    """The median CPU time of the calls after the first, or else that of the first; and a result."""
    times, results = zip(*(timed(call) for _ in range(1 + repeats)), strict=True)
    return statistics.median(times[1:] or times), results[-1]


def peak_megabytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{peak / 1e6:,.0f} MB"


def rows():
    for size in (100, 1000, 10_000, 1_000_000):
        data = simulated(size)
        fit = fitted(data)
        peers = their_tasks(fit, data) if size * DRAWS < 1e8 else {}
        for name, task in our_tasks(fit, data).items():
            ours, found = cpu_seconds(task, 7 if peers else 0)
            beside = [""] * 3
            for at, peer in enumerate(peers.get(name, ())):
                if peer:
                    theirs, other = cpu_seconds(peer, 5 if size < 10_000 else 0)
                    beside[at] = f"{duration(theirs)}, {ratio(theirs / ours)}"
            if peers:
                np.testing.assert_allclose(other, found, rtol=1e-3)
                beside[-1] = peak_megabytes(peer)
            yield f"{size:,}", name, duration(ours), peak_megabytes(task), *beside


def main():
    use_cores(1)
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    print_versions("bambi")
    print_table(
        [
            "rows",
            "task",
            "tallies",
            "its memory",
            "`interpret`",
            "`predict` and xarray",
            "its memory",
        ],
        rows(),
    )


if __name__ == "__main__":
    main()
