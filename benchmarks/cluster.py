"""Tables beyond one machine, and many small models: `python -m benchmarks.cluster [--groups]`.

The data are simulated, part by part where they are used. Each job runs in a new process, and
"largest process" is the peak resident memory of that one or of any of its workers. "Error" is the
largest distance, in posterior sds, between a median and the value it was simulated with.
"""

import logging
import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

import tallies as tl
from benchmarks.harness import duration, print_table, print_versions, timed, use_cores

CAP = 2 * 10**9
PART_ROWS = 500_000
SLOPES = {"x0": 0.3, "x1": -0.2, "x2": 0.1, "x3": 0.0, "x4": 0.05}
TRUTH = {"Intercept": -0.5, "x": 0.3, "sd(Intercept|user)": 0.8}
FORMULA = "y ~ " + " + ".join(SLOPES)


def part(number, continuous):
    rng, shape = np.random.default_rng(number), (len(SLOPES), PART_ROWS)
    x = rng.normal(size=shape) if continuous else rng.integers(0, 3, shape)
    mean = np.exp(0.5 + np.array(list(SLOPES.values())) @ x)
    y = rng.poisson(mean * rng.gamma(4, 1 / 4, PART_ROWS))
    return pd.DataFrame({"y": y, **dict(zip(SLOPES, x, strict=True))})


def visits(number, parts):
    """Each user has one row in each of ten partitions, so no group starts out whole."""
    user = number % (parts // 10) * PART_ROWS + np.arange(PART_ROWS)
    effects = np.random.default_rng([1, user[0]]).normal(0, TRUTH["sd(Intercept|user)"], PART_ROWS)
    rng = np.random.default_rng([2, number])
    x = rng.normal(size=PART_ROWS)
    y = rng.logistic(TRUTH["Intercept"] + TRUTH["x"] * x + effects) > 0
    return pd.DataFrame({"y": y.astype(np.int8), "x": x, "user": user})


def peak_bytes():
    return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def large_table(rows, continuous, workers, capped):
    use_cores(2)
    if capped:
        resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))
    frame = dd.from_map(part, range(rows // PART_ROWS), continuous=continuous)
    return measured(FORMULA, frame, "gamma_poisson", SLOPES, workers)


def many_groups(rows):
    use_cores(2)
    frame = dd.from_map(visits, range(rows // PART_ROWS), parts=rows // PART_ROWS)
    return measured("y ~ x + (1 | user)", frame, "binomial", TRUTH, 2)


def usage():
    return peak_bytes(), time.process_time()


def measured(formula, frame, family, truth, workers):
    with ExitStack() as stack:
        if workers:
            cluster = LocalCluster(
                host="127.0.0.1",
                n_workers=workers,
                threads_per_worker=1,
                memory_limit=CAP,
                dashboard_address=None,
                silence_logs=logging.CRITICAL,  # workers complain as the cluster closes
            )
            client = stack.enter_context(Client(stack.enter_context(cluster)))
        elapsed, fit = timed(
            lambda: tl.fit(formula, frame, family=family, rng=0), time.perf_counter
        )
        peaks, cpu = np.transpose([usage(), *(client.run(usage).values() if workers else ())])
    slopes = fit.summary().loc[list(truth)]
    error = ((slopes["median"] - pd.Series(truth)) / slopes["sd"]).abs().max()
    return duration(elapsed), duration(cpu.sum()), f"{peaks.max() / 1e9:.2f} GB", f"{error:.1f}"


def many_models(models, cores):
    use_cores(cores)
    data = part(0, continuous=True)[: 50 * models].assign(gene=np.arange(50 * models) // 50)
    elapsed, table = timed(
        lambda: tl.fit_each("y ~ x0", data, by="gene", family="gamma_poisson", rng=0),
        time.perf_counter,
    )
    return duration(elapsed), table["error"].notna().sum()


def in_new_process(job, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()


def main():
    tables = {
        "50 million, few distinct values; no cluster, 2 GB cap": (50_000_000, False, 0, True),
        "50 million, few distinct values; 2 workers": (50_000_000, False, 2, False),
        "10 million, continuous; 2 workers": (10_000_000, True, 2, False),
    }
    print_versions("dask", "distributed")
    print_table(
        ["binary rows, `y ~ x + (1 \\| user)`", "time", "CPU time", "largest process", "error"],
        [["20 million in 2 million groups; 2 workers", *in_new_process(many_groups, 20_000_000)]],
    )
    if "--groups" in sys.argv:
        return
    print_table(
        ["gamma-Poisson rows, 5 predictors", "time", "CPU time", "largest process", "error"],
        ([name, *in_new_process(large_table, *job)] for name, job in tables.items()),
    )
    print_table(
        ["fit_each: 400 gamma-Poisson models of 50 rows", "time", "failed"],
        ([f"{cores} core(s)", *in_new_process(many_models, 400, cores)] for cores in (1, 2)),
    )


if __name__ == "__main__":
    main()
