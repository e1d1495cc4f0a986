"""Counts and shares beside glmmTMB's point estimates: `python -m benchmarks.counts [--rows N ...]`.

Each side runs on one core and is timed in CPU seconds, without start-up: the whole posterior at the
default accuracy here, and estimates with standard errors there. It needs `Rscript` with glmmTMB.
`--bambi` compares with Bambi instead, as `benchmarks.levels` does.
"""

import argparse
import subprocess
import tempfile
from itertools import product
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd
from scipy.special import expit

import tallies as tl
from benchmarks.harness import duration, print_table, print_versions, ratio, timed, use_cores
from benchmarks.levels import beside_bambi, ours

TERMS = "x + z + k"
# The left side and the options of `fit`; and the family and further arguments of glmmTMB.
MODELS = {
    "hurdle": (
        "hurdled",
        {"family": "gamma_poisson", "hurdle": "x"},
        "truncated_nbinom2, ziformula = ~x",
    ),
    "truncated": ("positive | trunc(lb=1)", {"family": "gamma_poisson"}, "truncated_nbinom2"),
    "com_poisson": ("regular", {"family": "com_poisson"}, "compois"),
    "beta": ("inner", {"family": "beta"}, "beta_family"),
    "ordered_beta": ("cover", {"family": "ordered_beta"}, "ordbeta, start = list(psi = c(-1, 1))"),
}
IN_BAMBI = {
    "hurdle": (f"hurdled ~ {TERMS}; psi ~ x", "hurdle_negativebinomial"),
    "truncated": (f"truncated(positive, lb=1) ~ {TERMS}", "negativebinomial"),
    "beta": (f"inner ~ {TERMS}", "beta"),
}
SLOW_ROWS = 1000  # glmmTMB's COM-Poisson takes minutes beyond this
R_PROGRAM = """
suppressMessages(library(glmmTMB))
data <- read.csv(commandArgs(TRUE))
invisible(glmmTMB(regular ~ 1, head(data, 50), family = poisson))
took <- system.time(fit <- glmmTMB({formula}, data, family = {family}))
cat(took[["user.self"]] + took[["sys.self"]], fixef(fit)$cond[["x"]])
"""


def simulated(rows):
    rng = np.random.default_rng(rows)
    x, z, k, g = *rng.normal(size=(2, rows)), rng.integers(3, size=rows), np.arange(rows) % 20
    eta = 0.4 * x - 0.2 * z + 0.2 * k + rng.normal(0, 0.3, 20)[g]
    counts = tl.GammaPoisson(np.exp(1 + eta), shape=2)
    outcomes = {
        "hurdled": tl.Hurdle(counts, log_odds=-x),
        "positive": tl.Truncated(counts, lower=1),
        "regular": tl.ComPoisson(np.exp(1 + eta), decay=1.8),
        "inner": tl.Beta(mean=expit(eta), concentration=12),
        "cover": tl.OrderedBeta([-2, 2], eta, concentration=12),
    }
    columns = {"x": x, "z": z, "k": np.array(list("abc"))[k], "g": g}
    return pd.DataFrame(columns | {name: each.rvs(rng=rng) for name, each in outcomes.items()})


def compared(name, data, path, terms):
    """Both times, and how far glmmTMB's slope lies from the posterior's, in its sds."""
    left, options, family = MODELS[name]
    mine, slope = timed(lambda: tl.fit(f"{left} ~ {terms}", data, rng=0, **options).draws["x"])
    program = R_PROGRAM.format(formula=f"{left.split()[0]} ~ {terms}", family=family)
    ran = subprocess.run(["Rscript", "-e", program, path], capture_output=True, check=True)
    theirs, estimate = map(float, ran.stdout.split())
    return mine, theirs, abs(estimate - np.median(slope)) / slope.std()


def with_bambi(sizes, models):
    for size, name in product(sizes, filter(IN_BAMBI.get, models)):
        data, (left, options, _), (formula, family) = simulated(size), MODELS[name], IN_BAMBI[name]
        elapsed, ess = ours(f"{left} ~ {TERMS}", data, options)
        speed = ess / elapsed
        yield name, f"{size:,}", f"{speed:,.0f}", beside_bambi(speed, formula, data, family)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[300, 10_000])
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--bambi", action="store_true")
    options = parser.parse_args()
    use_cores(1)
    print_versions("scipy", peers=["bambi", "nutpie"] * options.bambi)
    if options.bambi:
        header = ["model", "rows", "tallies' ESS/s", "Bambi's ESS/s"]
        print_table(header, with_bambi(options.rows, options.models))
        return
    tl.fit("regular ~ 1", simulated(50), family="poisson", rng=0)
    ratios = []

    def results(path):
        for size in options.rows:
            for name in options.models:
                data = simulated(min(size, SLOW_ROWS) if name == "com_poisson" else size)
                data.to_csv(path, index=False)
                for groups in ("", " + (1 | g)"):
                    mine, theirs, gap = compared(name, data, path, TERMS + groups)
                    ratios.append(theirs / mine)
                    model = name + ", 20 groups" * bool(groups)
                    times = duration(mine), duration(theirs), ratio(ratios[-1])
                    yield model, f"{len(data):,}", *times, f"{gap:.2f}"

    with tempfile.TemporaryDirectory() as folder:
        header = ["model", "rows", "tallies", "glmmTMB", "ratio", "slopes differ, in sds"]
        print_table(header, results(Path(folder) / "data.csv"))
    print(f"\nGeometric mean of the ratios: {ratio(geometric_mean(ratios))}")


if __name__ == "__main__":
    main()
