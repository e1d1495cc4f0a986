"""Freer ratings and categories beside R and Bambi: `python -m benchmarks.levels [--bambi]`.

Times are CPU seconds on one core. R needs the packages ordinal and nnet, and gives a point
estimate with its Hessian. `--bambi` adds Bambi with nutpie.
"""

import argparse
import statistics
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import tallies as tl
from benchmarks import level_models
from benchmarks.compiled_peers import bambi_fit, bambi_sampling
from benchmarks.harness import duration, print_table, print_versions, ratio, timed, use_cores
from benchmarks.peers import smallest_ess

TERMS = "x0 + x1 + x2 + x3"
SIZES = (500, 50_000)
SHORT_CHAIN = 100  # draws, for tables on which Bambi's default run takes many minutes
# Our options; R's call; and Bambi's family.
MODELS = {
    "ordinal, probit": (
        {"family": "ordinal", "link": "probit"},
        f"ordinal::clm(factor(y) ~ {TERMS}, data = d, link = 'probit')",
        "cumulative",
    ),
    "ordinal, with a dispersion": (
        {"family": "ordinal", "dispersion": "x0"},
        f"ordinal::clm(factor(y) ~ {TERMS}, scale = ~ x0, data = d)",
        None,
    ),
    "ordinal_sequential": ({"family": "ordinal_sequential"}, None, "sratio"),
    "ordinal_adjacent": ({"family": "ordinal_adjacent"}, None, None),
    "categorical": (
        {"family": "categorical"},
        f"nnet::multinom(factor(y) ~ {TERMS}, d, Hess = TRUE, trace = FALSE)",
        "categorical",
    ),
    "multinomial": (
        {"family": "multinomial"},
        f"nnet::multinom(cbind(a, b, c) ~ {TERMS}, d, Hess = TRUE, trace = FALSE)",
        None,  # Bambi 0.22 raises an error for its multinomial with nutpie
    ),
    "dirichlet_multinomial": ({"family": "dirichlet_multinomial"}, None, None),
}


def simulate(family, rows):
    """The formula and the table."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, 4))
    data = pd.DataFrame(x, columns=TERMS.split(" + "))
    scores = x @ rng.normal(0, 0.4, (4, 3))
    if family in level_models.UNORDERED:
        left, columns = level_models.unordered(family, scores, 20, 8, rng)
        return f"{left} ~ {TERMS}", data.assign(**columns)
    y = np.searchsorted([-1.5, -0.3, 0.6, 1.7], rng.logistic(scores[:, 0]))
    return f"y ~ {TERMS}", data.assign(y=y)


def ours(formula, data, options):
    """The seconds and the smallest ESS of the median of five seeds, after a first call."""
    runs = [timed(lambda s=s: tl.fit(formula, data, **options, rng=s)) for s in range(6)]
    elapsed, fit = sorted(runs[1:], key=lambda run: run[0])[2]
    return elapsed, smallest_ess(fit.draws.values())


def in_r(call, data):
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(path := Path(folder, "data.csv"), index=False)
        repeats = 1 if len(data) > SIZES[0] else 20
        code = (
            f"d <- read.csv('{path}')[1:100, ]; invisible({call}); d <- read.csv('{path}'); "
            f"cat(sum(system.time(for (i in 1:{repeats}) {call})[1:2]) / {repeats})"
        )
        return float(
            subprocess.run(["Rscript", "-e", code], capture_output=True, check=True).stdout
        )


def beside_bambi(speed, formula, data, family, link=None):
    """Bambi's ESS/s, and how many times that `speed` is."""
    if "y" in data:
        data = data.assign(y=pd.Categorical(data["y"], ordered=family != "categorical"))
    run = bambi_fit if len(data) <= SIZES[0] else partial(bambi_sampling, draws=SHORT_CHAIN)
    elapsed, ess = run(formula, data, family=family, link=link)
    return f"{ess / elapsed:,.1f} ({ratio(speed * elapsed / ess)})"


def rows(with_bambi):
    ratios = []
    for name, (options, call, family) in MODELS.items():
        for size in SIZES:
            formula, data = simulate(options["family"], size)
            elapsed, ess = ours(formula, data, options)
            r = beside = ""
            if call:
                ratios.append(in_r(call, data) / elapsed)
                r = f"{duration(ratios[-1] * elapsed)} ({ratio(ratios[-1])})"
            if with_bambi and family:
                beside = beside_bambi(ess / elapsed, formula, data, family, options.get("link"))
            yield name, f"{size:,}", duration(elapsed), f"{ess / elapsed:,.0f}", r, beside
    yield "geometric mean", "", "", "", ratio(statistics.geometric_mean(ratios)), ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bambi", action="store_true")
    options = parser.parse_args()
    use_cores(1)
    print_versions(peers=["bambi", "nutpie"] * options.bambi)
    header = ["model", "rows", "tallies", "its ESS/s", "R's point estimate", "Bambi's ESS/s"]
    print_table(header, rows(options.bambi))


if __name__ == "__main__":
    main()
