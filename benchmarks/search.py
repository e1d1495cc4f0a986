"""A search for wrong answers under the defaults: `python -m benchmarks.search [--sets N]`.

Each awkward data set is fitted, and must pass three tests:

- **modes**: every mode to which `benchmarks.optimiser` gives over 1% of the mass has draws near it.
- **same**: with its rows repeated in place of weights, shuffled and relabelled, it agrees.
- **more**: with more events in one level, that level's prediction is no lower, unless it is under
  wide priors too. The likelihood itself may answer with another slope and a lower mean, and with a
  dispersion formula it does so often enough that such models are exempt.

A fit may be refused only rarely, unless `is_unbounded` says that it must be.
"""

import argparse
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit, softmax

import tallies as tl
from benchmarks import count_models, level_models
from benchmarks.calibration import FAMILIES, is_unbounded
from benchmarks.optimiser import SPREADS, Posterior, find_modes

ESS = 1000
SOURCES = {model: each for each in (count_models, level_models) for model in each.MODELS}
MODELS = [*FAMILIES, *SOURCES]
SHIFT = 0.11  # in the share of draws below a median: about five Monte Carlo errors
WIDE = {"coefficients": "Normal(0, 30)"}
GROUPS = ["(1 | g)", "(1 | g)", "(1 | g/h)", "(1 | g) + (1 | h)", "(1 + x | g)", "(1 + x || g)"]


def simulate(family, seed):
    """Rare events, coarse predictors, uneven sizes, empty cells and strong effects, at random."""
    rng = np.random.default_rng(seed)
    groups = rng.choice(GROUPS) if rng.random() < 0.35 else ""
    rows, levels = rng.choice([16, 40, 90] if groups else [12, 40, 150, 400]), rng.integers(2, 5)
    w = rng.choice([[1, 1, 1], [1, 2, 3], [1, 1, 8]])[rng.integers(3, size=rows)]
    x = rng.permutation(rows) % rng.choice([3.0, 7.0, rows])
    x -= np.average(x, weights=w)
    x /= np.sqrt(w @ x**2 / (w.sum() - 1))

    def labels(count):
        drawn = rng.choice(count, rows, p=rng.dirichlet(np.full(count, 2)))
        return rng.permutation(np.append(np.arange(count), drawn[count:]))

    k, g, h = labels(levels), labels(rng.choice([3, 6, 10])), labels(3)
    strength = rng.choice([0.3, 1, 3])
    eta = rng.choice([-5, -2.5, 0, 1.5]) + rng.normal(0, strength) * x
    eta += rng.normal(0, strength, levels)[k]
    # Large units may agree closely while small ones differ widely.
    size = rng.choice([1, 5, 30]) * rng.choice([1, 1, 30, 1000]) ** (rng.random(rows) < 0.3)
    calm = np.where((size > 30) & (rng.random() < 0.6), 0.01, 1)
    if groups:
        size = size.min() * (size.max() // size.min()) ** (g % 2)
        calm = np.where(g % 2 & (rng.random() < 0.5), 0.01, 1)
        eta += rng.normal(0, rng.choice([0.1, 1, 2.5]), g.max() + 1)[g] * calm
        eta += rng.normal(0, 0.7, g.max() + 1)[g] * x * ("x" in groups)
    columns = {"x": x, "k": k, "g": g, "h": h, "n": size, "w": w}
    if family in SOURCES:
        outcome, options = SOURCES[family].awkward(family, eta, columns, rng)
        return groups, pd.DataFrame(columns | outcome), options
    if family in SPREADS:
        eta += rng.normal(0, rng.choice([0, 0.5, 2]), rows) * calm
    if family == "ordinal":
        y = np.searchsorted(np.sort(rng.normal(0, 2, 3)), rng.logistic(eta))
    elif "binomial" in family:
        y = rng.binomial(size, expit(eta))
    else:
        y = rng.poisson(np.exp(np.minimum(eta, 9)))

    options = {"levels": range(4)} if family == "ordinal" else {}
    if family in SPREADS and rng.random() < 0.25:
        options["dispersion"] = "x"
    if family != "ordinal" and rng.random() < 0.4:
        options["zero_inflation"] = "x"
        y = y * (rng.random(rows) > expit(rng.normal(-0.5, 1.5) + rng.normal(0, 2) * x))
    n = size if "binomial" in family else 1
    return groups, pd.DataFrame(columns | {"y": y, "n": n}), options


def raised(model, data, options):
    """The data with more events, or higher outcomes, where k is 1."""
    chosen = data["k"] == 1
    if model in SOURCES or model == "ordinal":
        return SOURCES.get(model, level_models).raised(model, data, chosen)
    # A structural zero that became a 1 would rightly count as evidence of a low rate.
    chosen &= (data["y"] > 0) | ("zero_inflation" not in options)
    most = data["n"] if "binomial" in model else np.inf
    return data.assign(y=np.minimum(data["y"] + chosen, most).astype(int))


def formula_of(model, groups):
    kind = model.partition(", ")[2]
    additions = ["trials(n)"] * ("binomial" in model) + ["weights(w)"]
    additions += count_models.LEFT.get(kind, [])
    left = "cbind(a, b, c)" if "multinomial" in model else "y"
    slope = "cs(x)" if kind == "cs" else "x"
    return f"{left} | {' + '.join(additions)} ~ {slope} + k + {groups}".rstrip(" +")


def density_of(model, groups, data, options):
    plain = count_models.CountPosterior if model in count_models.MODELS else Posterior
    density = level_models.POSTERIORS.get(model.partition(", ")[0], plain)
    return density(model, data, group_terms(groups, data), options)


def group_terms(groups, data):
    """See `Posterior`."""
    g, h, one = data["g"].to_numpy(), data["h"].to_numpy(), ["Intercept"]
    return {
        "": [],
        "(1 | g)": [("g", g, one)],
        "(1 | g/h)": [("g", g, one), ("g:h", pd.factorize(3 * g + h)[0], one)],
        "(1 | g) + (1 | h)": [("g", g, one), ("h", h, one)],
        "(1 + x | g)": [("g", g, [*one, "x"])],
        "(1 + x || g)": [("g", g, one), ("g", g, ["x"])],
    }[groups]


def missed_mass(posterior, modes, fit):
    """The largest share of a mode that has under a tenth of its draws within its 99.9% region."""
    points = posterior.points(fit.draws)
    reach = stats.chi2.isf(0.001, points.shape[1])
    shares = softmax([mode.log_mass for mode in modes]) if modes else []
    pairs = zip(modes, shares, strict=True)
    return max(
        (s for mode, s in pairs if np.mean(mode.distance(points) < reach) < s / 10), default=0
    )


def examine(model, seed):
    """The number of modes that matter, and the tests that fail; None if a refusal is due."""
    groups, data, options = simulate(model, seed)
    family, rng = model.partition(", ")[0], np.random.default_rng([seed, 1])
    formula, is_unordered = formula_of(model, groups), model in level_models.UNORDERED

    def fit(table, **changes):
        table = table.assign(k=table["k"].astype(str))
        return tl.fit(formula, table, family=family, ess=ESS, rng=rng, **options | changes)

    def predicted(fitted, table):
        """The mean outcome or rating, or the share of c, in each level: (draw, level)."""
        found = fitted.predict(table.assign(k=table["k"].astype(str)))
        draws = found.draws[..., found.levels.index("c")] if is_unordered else found.draws
        draws = draws @ np.arange(4) if "ordinal" in model else draws
        return draws @ np.eye(data["k"].max() + 1)[data["k"]]

    def falls(before, after):
        medians = np.median(predicted(before, data), axis=0)
        return (predicted(after, data) < medians)[:, 1].mean() > 0.5 + SHIFT

    relabelled = data.assign(**{c: rng.permutation(data[c].max() + 1)[data[c]] for c in "kgh"})
    repeated = relabelled.loc[rng.permutation(data.index.repeat(data["w"]))].assign(w=1)
    higher = raised(model, data, options)
    for table in (data, higher):
        if is_unbounded(family, groups, table):
            try:
                fit(table)
            except tl.ConvergenceError as error:
                if "set no limit" in str(error):
                    return None
            return 0, ["unbounded"]
    try:
        first = fit(data)
        same = fit(repeated, **{"levels": options["levels"][::-1]} if is_unordered else {})
        is_lower = falls(first, fit(higher)) and "dispersion" not in options
        is_lower = is_lower and not falls(fit(data, priors=WIDE), fit(higher, priors=WIDE))
    except tl.ConvergenceError:
        return 0, ["refused"]

    posterior = density_of(model, groups, data, options)
    # Shares mean little if the optimiser misses the mode that the fit has found.
    fitted = np.median(posterior.points(first.draws), axis=0)
    modes = find_modes(posterior, 8 if groups else 16, rng, fitted)
    medians = np.median(predicted(first, data), axis=0)
    faults = {
        "modes": modes and missed_mass(posterior, modes, first) > 0.01,
        "same": np.abs((predicted(same, relabelled) < medians).mean(axis=0) - 0.5).max() > SHIFT,
        "more": is_lower,
    }
    count = sum(mode.log_mass > modes[0].log_mass + np.log(0.01) for mode in modes)
    return count, [name for name, failed in faults.items() if failed]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=2000, help="shared among the models in turn")
    parser.add_argument("--seed", type=int, default=0, help="that of the first data set")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS, metavar="MODEL")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    seeds, tally = range(options.seed, options.seed + options.sets), Counter()
    models = [options.models[seed % len(options.models)] for seed in seeds]
    with ProcessPoolExecutor(options.workers) as pool:
        for seed, model, found in zip(seeds, models, pool.map(examine, models, seeds), strict=True):
            count, faults = found or (0, [])
            kind = f"with {min(count, 2)} of the optimiser's modes" if found else "rightly refused"
            tally.update(faults if "refused" in faults else [kind, *faults])
            if faults:
                print(f"seed {seed}, {model}: {', '.join(faults)}", flush=True)
    print(f"{options.sets:,} data sets:", dict(sorted(tally.items())))
    wrong = tally["modes"] + tally["same"] + tally["more"] + tally["unbounded"]
    return 0 if not wrong and tally["refused"] <= options.sets / 100 else 1


if __name__ == "__main__":
    sys.exit(main())
