"""ESS per second of whole `fit` calls, beside Bambi and NumPyro, on one core each."""

import argparse
import statistics

import tallies as tl
from benchmarks import peers
from benchmarks.harness import duration, print_table, print_versions, ratio, timed, use_cores
from benchmarks.workloads import WORKLOADS, table


def ours(workload, data):
    """The run of median speed among several seeds, with all defaults."""
    runs = [
        timed(lambda seed=seed: tl.fit(workload.formula, data, family=workload.family, rng=seed))
        for seed in range(8)
    ]
    scored = [(elapsed, peers.smallest_ess(fit.draws.values())) for elapsed, fit in runs[1:]]
    return sorted(scored, key=speed)[len(scored) // 2]


def speed(run):
    elapsed, ess = run
    return ess / elapsed


def rows(names, folder):
    ratios = []
    for name in names:
        workload = WORKLOADS[name]
        data = table(name, workload, folder)
        mine = ours(workload, data)
        theirs = peers.bambi_fit(workload, data), peers.best_numpyro(workload, data)
        ratios.append([speed(mine) / speed(run) for run in theirs])
        cells = [f"{speed(run):,.0f} ({ratio(speed(mine) / speed(run))})" for run in theirs]
        yield name, workload.family, duration(mine[0]), f"{speed(mine):,.0f}", *cells
        if name == "trolley":
            merged = speed(peers.best_numpyro(workload, data, merged=True))
            yield (
                "the same, merged for NumPyro",
                *[""] * 4,
                f"{merged:,.0f} ({ratio(speed(mine) / merged)})",
            )
    means = [ratio(statistics.geometric_mean(each)) for each in zip(*ratios, strict=True)]
    yield "geometric mean", "", "", "", *means


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(WORKLOADS), help="only these workloads")
    parser.add_argument("--data", help="a folder with the real data sets, such as quine.csv")
    options = parser.parse_args()
    use_cores(1)
    print_versions("numpyro", "jax", peers=["bambi", "nutpie"])
    header = ["workload", "family", "tallies", "its ESS/s", "Bambi's ESS/s", "NumPyro's ESS/s"]
    print_table(header, rows(options.names, options.data))


if __name__ == "__main__":
    main()
