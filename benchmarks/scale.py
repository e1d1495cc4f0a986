"""Large fits: beside statsmodels and NumPyro, over sizes, and on two cores."""

import argparse
import time
import tracemalloc
import warnings
from functools import partial

import numpy as np

import tallies as tl
from benchmarks import peers
from benchmarks.harness import duration, print_table, print_versions, ratio, timed, use_cores
from benchmarks.workloads import INSTEVAL, continuous, insteval, table
from tallies.families import FAMILIES

MILLION = 1_000_000


def fitter(workload, data, **options):
    return partial(tl.fit, workload.formula, data, family=workload.family, rng=0, **options)


def peak_bytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def point_estimates(family, data):
    """The ways in which statsmodels can fit this family, from a ready-made matrix."""
    import statsmodels.api as sm
    from statsmodels.miscmodels.ordinal_model import OrderedModel

    y, x = data["y"].to_numpy(), data.filter(like="x").to_numpy()
    full = sm.add_constant(x)
    models = {
        "binomial": partial(sm.Logit, y, full),
        "poisson": partial(sm.Poisson, y, full),
        "gamma_poisson": partial(sm.NegativeBinomial, y, full),
        "gamma_poisson_linear": partial(sm.NegativeBinomial, y, full, "nb1"),
        "ordinal": partial(OrderedModel, y, x, distr="logit"),
    }
    methods = ["lbfgs"] if family == "ordinal" else ["newton", "bfgs", "lbfgs"]
    return [
        lambda method=method: models[family]().fit(method=method, maxiter=200, disp=0)
        for method in methods * (family in models)
    ]


def million(_):
    yield "family", "tallies", "memory, in design matrices", "statsmodels", "ratio"
    warnings.simplefilter("ignore")
    for family in FAMILIES:
        if FAMILIES[family].support.has_vectors or FAMILIES[family].support.name == "shares":
            continue
        workload = continuous(family, MILLION, 10)
        data = table("", workload)
        fit = fitter(workload, data)
        mine = min(timed(fit)[0] for _ in range(2))
        runs = [timed(estimate) for estimate in point_estimates(family, data)]
        theirs = min((t for t, result in runs if result.mle_retvals["converged"]), default=None)
        beside = (duration(theirs), ratio(theirs / mine)) if theirs else ("", "")
        yield family, duration(mine), f"{peak_bytes(fit) / (8 * 11 * MILLION):.1f}", *beside


def sizes(_):
    counts = [10_000, 30_000, 100_000, 300_000, MILLION, 10 * MILLION]
    yield "predictors", *(f"{rows:,} rows" for rows in counts)
    for width, largest in [(10, 10 * MILLION), (50, MILLION), (200, 300_000)]:
        workloads = [continuous("gamma_poisson", rows, width) for rows in counts if rows <= largest]
        times = [duration(timed(fitter(each, table("", each)))[0]) for each in workloads]
        yield width, *times, *[""] * (len(counts) - len(times))


def crossed(folder):
    yield "crossed ratings, to ESS 400", "time", "peak memory", "NumPyro", "ratio"
    data = table("insteval", INSTEVAL, folder)
    fit = fitter(INSTEVAL, data, ess=400)
    mine = timed(fit)[0]
    elapsed, ess = peers.numpyro_sampling(INSTEVAL, data, dense=False, draws=200)
    theirs = elapsed * (1 + 2 * 400 / ess) / 3  # a third is warm-up; the rest scales to ESS 400
    memory = f"{peak_bytes(fit) / 1e6:,.0f} MB"
    yield f"{len(data):,} rows", duration(mine), memory, duration(theirs), ratio(theirs / mine)
    data = insteval(np.random.default_rng(0), times=10)
    elapsed, peak = timed(lambda: peak_bytes(fitter(INSTEVAL, data, ess=400)))
    yield (
        f"{len(data):,} rows, ten times the groups",
        duration(elapsed),
        f"{peak / 1e6:,.0f} MB",
        "",
        "",
    )


def cores(folder):
    yield "fit", "one core", "two cores", "ratio", "same draws"
    jobs = {
        "gamma_poisson, 3,000,000 x 10": (continuous("gamma_poisson", 3 * MILLION, 10), {}),
        "beta_binomial, 1,000,000 x 10": (continuous("beta_binomial", MILLION, 10), {}),
        "binomial, 100,000 x 100": (continuous("binomial", 100_000, 100), {}),
        "insteval": (INSTEVAL, {"ess": 400}),
    }
    for name, (workload, options) in jobs.items():
        fit = fitter(workload, table(name, workload, folder), **options)
        runs = []
        for count in (2, 1):  # threads keep the cores that they started with
            use_cores(count)
            runs.append(
                min((timed(fit, time.perf_counter) for _ in range(3)), key=lambda run: run[0])
            )
        (two, second), (one, first) = runs
        same = all(np.array_equal(first.draws[each], second.draws[each]) for each in first.draws)
        yield name, duration(one), duration(two), ratio(one / two), "yes" if same else "NO"


def main():
    parts = {part.__name__: part for part in (million, sizes, crossed, cores)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--data", help="a folder with the real insteval.csv")
    options = parser.parse_args()
    print_versions("statsmodels", "numpyro")
    tl.fit("y ~ (1 | g)", {"y": range(8), "g": [0, 1] * 4}, family="poisson")  # the imports
    for name in options.parts:
        use_cores(1)
        rows = parts[name](options.data)
        print_table(next(rows), rows)


if __name__ == "__main__":
    main()
