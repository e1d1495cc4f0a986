"""Simulation-based calibration: `python -m benchmarks.calibration [--sets N]`.

Parameters are drawn from the prior and data from the model, by code that shares nothing with
tallies. If fits are right, each true value is uniformly ranked among its posterior draws. Priors
are left at their defaults wherever those do not depend on the outcome.
"""

import argparse
import re
import sys
import zlib
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from scipy.interpolate import CubicSpline
from scipy.special import expit

import tallies as tl
from benchmarks import count_models, level_models

FAMILIES = [
    "binomial",
    "beta_binomial",
    "poisson",
    "gamma_poisson",
    "gamma_poisson_linear",
    "ordinal",
]
LARGEST_MEAN = 1e7


class Form(NamedTuple):
    rows: int
    terms: str = ""
    groups: int = 1
    options: tuple = ()
    levels: int = 4
    link: str = "logit"
    further_groups: bool = False
    shape: str = ""
    shape_in: str = ""
    most_trials: int = 29


FORMS = {
    "plain": Form(40),
    "ten rows": Form(10),
    "twenty levels": Form(30, levels=20),
    "dispersion formula": Form(80, options=("dispersion",)),
    "zero inflation": Form(80, options=("zero_inflation",)),
    "three groups": Form(36, "(1 | g)", 3),
    "twelve groups": Form(72, "(1 | g)", 12),
    "eighty small groups": Form(240, "(1 | g)", 80),
    "single-row groups": Form(50, "(1 | g)", 50),
    "seventy slopes": Form(420, "(1 + x | g)", 70),
    "nested": Form(72, "(1 | g/h)", 6),
    "forty nests": Form(240, "(1 | g/h)", 40),
    "ninety nests": Form(360, "(1 | g/h)", 90),
    "seventy slopes, crossed": Form(120, "(1 + x | g) + (1 | h)", 70),
    "crossed": Form(72, "(1 | g) + (1 | h)", 8),
    "correlated slopes": Form(90, "(1 + x | g)", 10),
    "uncorrelated slopes": Form(90, "(1 + x || g)", 10),
    "zero inflation, groups": Form(96, "(1 | g)", 8, ("zero_inflation",)),
    "groups in the dispersion": Form(120, "", 8, ("dispersion",), further_groups=True),
    "groups in the zero inflation": Form(
        120, "(1 | g)", 8, ("zero_inflation",), further_groups=True
    ),
    "probit": Form(40, link="probit"),
    "cloglog": Form(48, "(1 | g)", 6, link="cloglog"),
}
SHAPES = {
    "curve": "s(z, k=8)",
    "monotonic": "mo(o)",
    "random walk": "rw(t)",
    "autoregression": "ar1(t)",
    "map": "spatial(t)",
}
for name, shape in SHAPES.items():
    FORMS[name] = Form(60, shape=shape)
    FORMS[f"{name}, groups"] = Form(60, "(1 | g)", 5, shape=shape)
    for option in "dispersion", "zero_inflation":
        FORMS[f"{name} in the {option.replace('_', ' ')}"] = Form(
            120, options=(option,), shape=shape, shape_in=option
        )
for name in "random walk", "autoregression", "map":
    FORMS[f"{name}, single rows"] = Form(18, shape=SHAPES[name])
for name in "autoregression", "map":
    FORMS[f"{name}, yes or no"] = Form(18, shape=SHAPES[name], most_trials=1)
SHAPED = {  # the families in which a term is tried, by its predictor
    "": ("binomial", "beta_binomial", "poisson", "gamma_poisson"),
    "dispersion": ("gamma_poisson",),
    "zero_inflation": ("poisson",),
}
NEIGHBOURS = [(0, 11), *((a, a + 1) for a in range(19) if a != 11)]  # a ring and a chain
LINKS = {
    "logit": expit,
    "probit": stats.norm.cdf,
    "cloglog": lambda eta: stats.gumbel_l.cdf(eta.clip(max=9)),
}
CASES = [
    (family, name)
    for family, (name, form) in product(FAMILIES, FORMS.items())
    if not ("zero_inflation" in form.options and family == "ordinal")
    and not ("dispersion" in form.options and family in ("binomial", "poisson", "ordinal"))
    and not (form.rows == form.groups and family == "ordinal")  # see `is_unbounded`
    and (form.levels == 4 or family == "ordinal")
    and (not form.shape or family in SHAPED[form.shape_in])
    and (form.most_trials > 1 or family == "binomial")
    and (form.link == "logit" or "binomial" in family)
]
CASES += count_models.CASES + level_models.CASES


def group_effects(form, data, truth, rng):
    """The groups' part of the linear predictor."""

    def effects(factor, index, column="Intercept", innovations=None):
        sd = truth[f"sd({column}|{factor})"] = 2.5 * abs(rng.standard_t(3))
        drawn = rng.normal(size=index.max() + 1) if innovations is None else innovations
        if factor == "g" and column == "Intercept":
            truth["first group"] = sd * drawn[0]
        return sd * drawn[index]

    g, h = data["g"], data["h"]
    first = rng.normal(size=form.groups)
    total = effects("g", g, innovations=first)
    if "g/h" in form.terms:
        total += effects("g:h", 3 * g + h)
    elif "| h" in form.terms:
        total += effects("h", h)
    if "||" in form.terms:
        total += effects("g", g, "x") * data["x"]
    elif "x" in form.terms:
        rho = truth["cor(Intercept,x|g)"] = 2 * rng.beta(2, 2) - 1
        second = rho * first + np.sqrt(1 - rho**2) * rng.normal(size=form.groups)
        total += effects("g", g, "x", second) * data["x"]
    return total


def shape_effects(form, data, truth, rng):
    """A curve's, a series' or a map's part of a linear predictor.

    There are 20 times or areas, of which two have no rows.
    """
    kind = form.shape.partition("(")[0]
    data["t"] = t = np.delete(np.arange(20), [7, 8])[np.arange(form.rows) % 18]
    data["o"], data["z"] = t % 4, np.linspace(-0.5, 0.5, form.rows)
    sd = abs(2.5 * rng.standard_t(3) if form.most_trials > 1 else 1.8 * rng.standard_t(10))
    if kind == "mo":
        shares, truth["mo(o)"] = rng.dirichlet(np.ones(3)), 2.5 * rng.standard_t(4)
        truth |= {f"share(mo(o))[{k}|{k + 1}]": share for k, share in enumerate(shares)}
        return truth["mo(o)"] * np.append(0, shares.cumsum())[data["o"]]
    if kind == "s":
        z, fine = data["z"], np.linspace(-0.5, 0.5, 2001)
        spline = CubicSpline(np.linspace(-0.5, 0.5, 8), np.eye(8), bc_type="natural")
        root = np.linalg.pinv(spline(fine, 2), rtol=1e-9)
        bends = spline(z) @ root
        bends -= np.vander(z, 2) @ np.linalg.lstsq(np.vander(z, 2), bends)[0]
        bends /= np.sqrt(np.square(bends).sum(axis=1).mean())
        truth["sd(s(z))"], truth["slope(s(z))"] = sd, 2.5 * rng.standard_t(4) / z.std(ddof=1)
        return truth["slope(s(z))"] * z + sd * bends @ rng.normal(size=len(fine))
    if kind == "rw":
        sd *= 1.4 / 2.5  # the default's scale for 20 steps
        covariance = np.minimum.outer(np.arange(20), np.arange(20))
        covariance = (np.eye(20) - 1 / 20) @ covariance @ (np.eye(20) - 1 / 20)
    elif kind == "ar1":
        rho = truth["cor(ar1(t))"] = 2 * rng.beta(2, 2) - 1
        covariance = rho ** np.abs(np.subtract.outer(np.arange(20), np.arange(20)))
    else:
        steps = np.array([np.eye(20)[a] - np.eye(20)[b] for a, b in NEIGHBOURS])
        field = np.linalg.pinv(steps.T @ steps, rtol=1e-9)
        for piece in slice(12), slice(12, 20):
            field[piece, piece] /= stats.gmean(field.diagonal()[piece])
        share = truth["share(spatial(t))"] = rng.random()
        covariance = (1 - share) * np.eye(20) + share * field
    values = sd * rng.multivariate_normal(np.zeros(20), covariance)
    truth[f"sd({form.shape})"], truth["value without rows"] = sd, values[7]
    return values[t]


def further_effects(form, prefix, data, truth, rng):
    """The groups' or the term's part of another predictor."""
    if form.shape_in:
        own = {}
        added = shape_effects(form, data, own, rng)
        for name, value in own.items():  # as in sd(log_shape:s(z)) and log_shape:slope(s(z))
            truth[re.sub(r"^(sd\(|cor\(|share\(|(?=mo|slope))", rf"\1{prefix}:", name)] = value
        return added
    if not form.further_groups:
        return 0
    sd = truth[f"sd({prefix}:Intercept|g)"] = 2.5 * abs(rng.standard_t(3))
    return rng.normal(0, sd, form.groups)[np.arange(form.rows) % form.groups]


def spread(family, form, data, truth, priors, rng):
    """Each row's concentration, shape or scale."""
    name = {"beta_binomial": "concentration", "gamma_poisson": "shape"}.get(family, "scale")
    formula = "dispersion" in form.options
    key = f"log_{name}:Intercept" if formula else name
    if name == "shape":
        log = -2 * np.log(abs(rng.standard_t(4)))
    else:  # the default depends on the pooled rate
        centre = 2 if name == "concentration" else 0
        priors[key] = f"{'Normal' if formula else 'LogNormal'}({centre}, 1.5)"
        log = rng.normal(centre, 1.5)
    truth[key] = log if formula else np.exp(log)
    if formula:
        slope = truth[f"log_{name}:x"] = 2.5 * rng.standard_t(4)
        log = log + slope * data["x"] + further_effects(form, f"log_{name}", data, truth, rng)
    return np.exp(log)


def is_unbounded(family, terms, data):
    """Whether every group keeps to one label. Nothing then limits the sd, and `fit` refuses."""
    if not terms or not ("binomial" in family or "ordinal" in family or family == "categorical"):
        return False
    labels = pd.Series(data["y"] / data["n"] if "binomial" in family else data["y"])
    if labels.nunique() == 1 or ("binomial" in family and (labels % 1).any()):
        return False
    g, h = data["g"], data["h"]
    factors = [g] + [3 * g + h] * ("g/h" in terms) + [h] * ("| h" in terms)
    return any(labels.groupby(each).nunique().max() == 1 for each in factors)


def simulate(family, form, rng):
    """The arguments of `fit` and the true values; None if the counts are absurd."""
    rows = np.arange(form.rows)
    x = rng.normal(size=form.rows)
    x = (x - x.mean()) / x.std(ddof=1)
    data = {"x": x, "g": rows % form.groups, "h": rows // form.groups % 3}
    data["n"] = rng.integers(1, form.most_trials + 1, form.rows)

    def effects(truth):
        return group_effects(form, data, truth, rng) if form.terms else 0

    if any(name == family and FORMS[each] == form for name, each in level_models.CASES):
        return level_models.from_the_prior(family, form, data, effects, rng)
    if family in count_models.MODELS:
        return count_models.from_the_prior(family, form, data, effects, LINKS[form.link], rng)
    truth, priors = {"x": 2.5 * rng.standard_t(4)}, {}
    if family != "ordinal":
        truth["Intercept"], priors["Intercept"] = rng.normal(0, 2.5), "Normal(0, 2.5)"
    eta = truth.get("Intercept", 0) + truth["x"] * x
    if form.terms:
        eta += group_effects(form, data, truth, rng)

    options = dict.fromkeys(form.options, "x + (1 | g)" if form.further_groups else "x")
    if form.shape_in:
        options[form.shape_in] += f" + {form.shape}"
    elif form.shape:
        eta += shape_effects(form, data, truth, rng)
    if form.shape == SHAPES["map"]:
        options["neighbours"] = NEIGHBOURS
    if family == "ordinal":
        variance = sum(
            value**2 * (np.mean(x**2) if name in ("x", "sd(x|g)") else 1)
            for name, value in truth.items()
            if name == "x" or name.startswith("sd(")
        )
        shares = rng.dirichlet(np.full(form.levels, min(1, 5 / form.levels)))
        odds = shares.cumsum()[:-1] / shares[::-1].cumsum()[-2::-1]
        cutpoints = np.log(odds) * np.sqrt(1 + 3 * variance / np.pi**2)
        truth |= {f"cutpoint[{k}|{k + 1}]": value for k, value in enumerate(cutpoints)}
        y, options["levels"] = np.searchsorted(cutpoints, rng.logistic(eta)), range(form.levels)
    elif "binomial" in family:
        p, options["link"] = LINKS[form.link](eta), form.link
        if family == "beta_binomial":
            kappa = spread(family, form, data, truth, priors, rng)
            p = rng.beta(
                p * kappa + 1e-300,
                (expit(-eta) if form.link == "logit" else 1 - p) * kappa + 1e-300,
            )
        y = rng.binomial(data["n"], p)
    else:
        mean = np.exp(np.minimum(eta, 100))
        if family != "poisson":
            value = spread(family, form, data, truth, priors, rng)
            shape = value if family == "gamma_poisson" else mean / value + 1e-300
            mean = rng.gamma(shape, mean / shape)
        y = rng.poisson(np.minimum(mean, 10 * LARGEST_MEAN))
    if "zero_inflation" in options:
        level = truth["zero_inflation:Intercept"] = rng.logistic()
        slope = truth["zero_inflation:x"] = 2.5 * rng.standard_t(4)
        level += further_effects(form, "zero_inflation", data, truth, rng)
        y = y * (rng.random(form.rows) > expit(level + slope * x))
    if y.max() > LARGEST_MEAN:
        return None
    left = "y | trials(n)" if "binomial" in family else "y"
    formula = " + ".join(
        filter(None, [f"{left} ~ x", form.terms, "" if form.shape_in else form.shape])
    )
    return {"formula": formula, "data": data | {"y": y}, "priors": priors, **options}, truth


def data_set(family, form, rng):
    """Leaving out data sets by their outcomes keeps the ranks uniform."""
    while True:
        simulated = simulate(family, form, rng)
        if simulated and not is_unbounded(family, form.terms, simulated[0]["data"]):
            return simulated


def trial(family, form, seed, ess=400):
    """Each parameter's draws and its true value, or None after a `ConvergenceError`."""
    rng = np.random.default_rng([seed, zlib.crc32(f"{family} {form}".encode())])
    arguments, truth = data_set(family, FORMS[form], rng)
    try:
        fit = tl.fit(**{"family": family} | arguments, ess=ess, rng=rng)
    except tl.ConvergenceError:
        return None
    draws = dict(fit.draws)
    if "first group" in truth:
        effects = fit.parameters.effects[0]
        draws["first group"] = effects[:, :, 0] @ fit.design.recipe.groups[0].columns.to_user[0]
    if "value without rows" in truth:
        draws["value without rows"] = fit.parameters.terms[0].values[:, 7]
    return {name: (draws[name].ravel(), value) for name, value in truth.items()}


def ranks(result):
    """The share of draws below each true value."""
    return result and {name: np.mean(draws < value) for name, (draws, value) in result.items()}


def ranks_of(job):
    return ranks(trial(*job))


def uniformity(results):
    """The smallest p-value over the parameters, times their number; and that parameter.

    Each has tests of the ranks and of their distance from 1/2, which sees a wrong width. Both are
    uniform, in their shape and, more sharply, in their mean.
    """
    by_name = {}
    for result in filter(None, results):
        for name, rank in result.items():
            by_name.setdefault(name, []).append(rank)
    tests = [
        (p, name)
        for name, found in by_name.items()
        for values in (np.array(found), np.abs(2 * np.array(found) - 1))
        for p in (
            stats.kstest(values, "uniform").pvalue,
            2 * stats.norm.sf(abs(values.mean() - 0.5) * np.sqrt(12 * len(values))),
        )
    ]
    smallest, name = min(tests)
    return min(smallest * len(tests), 1), name


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=32, help="data sets per family and form")
    parser.add_argument("--seed", type=int, default=0, help="that of the first data set")
    parser.add_argument("--families", nargs="+", default=dict(CASES), help="only these")
    parser.add_argument("--forms", nargs="+", default=[form for _, form in CASES], help="likewise")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    cases = [case for case in CASES if case[0] in options.families and case[1] in options.forms]
    jobs = [(*case, options.seed + each) for case in cases for each in range(options.sets)]
    with ProcessPoolExecutor(options.workers) as pool:
        results = list(pool.map(ranks_of, jobs, chunksize=10))

    print(
        "| data sets | fitted | true value in the 90% interval | p, uniform ranks |",
        "|---" * 4 + "|",
        sep="\n",
    )
    passed = True
    for label in [*dict(CASES), *FORMS, "all"]:
        chosen = [found for job, found in zip(jobs, results, strict=True) if label in (*job, "all")]
        if not (fitted := [found for found in chosen if found]):
            continue
        covered = np.mean([0.05 < rank < 0.95 for found in fitted for rank in found.values()])
        p, _ = uniformity(fitted)
        passed &= p > 0.001
        print(f"| {label} | {len(fitted):,} of {len(chosen):,} | {covered:.1%} | {p:.2f} |")
    return 0 if passed and len(fitted) >= 0.995 * len(chosen) else 1


if __name__ == "__main__":
    sys.exit(main())
