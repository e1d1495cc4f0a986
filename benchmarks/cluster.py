"""Tables beyond one machine, and many small models: `python -m benchmarks.cluster`.

The data are simulated, part by part where they are used. Each job runs in a new process, and
"largest process" is the peak resident memory of that one or of any of its workers. "Error" is the
largest distance, in posterior sds, between a slope's median and the value it was simulated with.
"""

import logging
import multiprocessing
import resource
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
FORMULA = "y ~ " + " + ".join(SLOPES)


def part(number, continuous):
    rng, shape = np.random.default_rng(number), (len(SLOPES), PART_ROWS)
    x = rng.normal(size=shape) if continuous else rng.integers(0, 3, shape)
    mean = np.exp(0.5 + np.array(list(SLOPES.values())) @ x)
    y = rng.poisson(mean * rng.gamma(4, 1 / 4, PART_ROWS))
    return pd.DataFrame({"y": y, **dict(zip(SLOPES, x, strict=True))})


def peak_bytes():
    return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def large_table(rows, continuous, workers, capped):
    use_cores(2)
    if capped:
        resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))
    frame = dd.from_map(part, range(rows // PART_ROWS), continuous=continuous)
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
        elapsed, fit = timed(lambda: tl.fit(FORMULA, frame, family="gamma_poisson", rng=0))
        peak = max([peak_bytes(), *(client.run(peak_bytes).values() if workers else ())])
    slopes = fit.summary().loc[list(SLOPES)]
    error = ((slopes["median"] - pd.Series(SLOPES)) / slopes["sd"]).abs().max()
    return duration(elapsed), f"{peak / 1e9:.2f} GB", f"{error:.1f}"


def many_models(models, cores):
    use_cores(cores)
    data = part(0, continuous=True)[: 50 * models].assign(gene=np.arange(50 * models) // 50)
    elapsed, table = timed(
        lambda: tl.fit_each("y ~ x0", data, by="gene", family="gamma_poisson", rng=0)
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
        ["gamma-Poisson rows, 5 predictors", "time", "largest process", "error"],
        ([name, *in_new_process(large_table, *job)] for name, job in tables.items()),
    )
    print_table(
        ["fit_each: 400 gamma-Poisson models of 50 rows", "time", "failed"],
        ([f"{cores} core(s)", *in_new_process(many_models, 400, cores)] for cores in (1, 2)),
    )


if __name__ == "__main__":
    main()
