"""Data from the models that have a predictor for each step or level, and from ratings' spread.

`benchmarks.calibration` and `benchmarks.search` use them. The code shares nothing with tallies.
"""

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import softmax

import tallies as tl

NOISES = {"logit": stats.logistic, "probit": stats.norm, "cloglog": stats.gumbel_l}
STEPWISE = ["ordinal_sequential", "ordinal_adjacent"]
UNORDERED = ["categorical", "multinomial", "dirichlet_multinomial"]
LEVELS = ["a", "b", "c"]
CASES = [
    *(("ordinal", form) for form in ("probit", "cloglog", "dispersion formula")),
    ("ordinal", "groups in the dispersion"),
    *(
        (family, form)
        for family in STEPWISE + UNORDERED
        for form in ("plain", "ten rows", "twelve groups", "uncorrelated slopes")
    ),
    ("ordinal_sequential", "probit"),
    ("ordinal_sequential", "cloglog"),
    ("dirichlet_multinomial", "dispersion formula"),
]


def chosen(p, rng):
    return (p.cumsum(axis=1)[:, :-1] < rng.random((len(p), 1))).sum(axis=1)


def by_steps(family, eta, link, rng):
    """Ratings from 0, given each step's η less its cutpoint, (row, step)."""
    if family == "ordinal_adjacent":
        return chosen(softmax(np.c_[np.zeros(len(eta)), eta.cumsum(axis=1)], axis=1), rng)
    return (
        (eta + NOISES[link].rvs(size=eta.shape, random_state=rng) > 0).cumprod(axis=1).sum(axis=1)
    )


def unordered(family, scores, trials, concentration, rng):
    """The left side of the formula, and its columns."""
    p = softmax(scores, axis=1)
    if family == "categorical":
        return "y", {"y": np.array(LEVELS)[chosen(p, rng)]}
    if family == "dirichlet_multinomial":  # in logs, since a tiny shape's gamma underflows
        shapes = p * np.reshape(concentration, (-1, 1)) + 1e-200
        p = softmax(np.log(rng.gamma(shapes + 1)) - rng.exponential(size=p.shape) / shapes, axis=1)
    return "cbind(a, b, c)", dict(zip(LEVELS, rng.multinomial(trials, p).T, strict=True))


def from_the_prior(family, form, data, group_effects, rng):
    """The arguments of `fit`, and the true values. `group_effects(truth)` draws a group term."""
    draw = {"ordinal": _cumulative} | dict.fromkeys(STEPWISE, _stepwise)
    truth = {}
    start, columns, options = draw.get(family, _softmax)(
        family, form, data, group_effects, truth, rng
    )
    formula = f"{start} + {form.terms}".rstrip(" +")
    return {"formula": formula, "data": data | columns, **options}, truth


def _cumulative(family, form, data, group_effects, truth, rng):
    """The scale's predictor is off centre, so the user's unit is not that of the defaults."""
    x, noise = data["x"], NOISES[form.link]
    truth["x"] = 2.5 * rng.standard_t(4)
    eta = truth["x"] * x + group_effects(truth)
    variance = noise.var() + truth["x"] ** 2 * np.mean(x**2) + truth.get("sd(Intercept|g)", 0) ** 2
    below = rng.dirichlet(np.ones(4)).cumsum()[:-1]
    cutpoints = noise.mean() + stats.logistic.ppf(below) * np.sqrt(3 * variance) / np.pi
    truth |= {f"cutpoint[{k}|{k + 1}]": value for k, value in enumerate(cutpoints)}
    options, log_scale = {"link": form.link, "levels": range(4)}, np.zeros(len(x))
    origin = 0 if form.further_groups else 1  # a given sd makes the two units one
    if form.options:
        slope = 0.5 * rng.standard_t(4)
        truth |= {name: value * np.exp(origin * slope) for name, value in truth.items()}
        truth["log_scale:z"], log_scale, options["dispersion"] = slope, slope * x, "z"
    if form.further_groups:
        sd = truth["sd(log_scale:Intercept|g)"] = abs(rng.normal(0, 0.7))
        log_scale += rng.normal(0, sd, form.groups)[data["g"]]
        options["dispersion"] += " + (1 | g)"
        options["priors"] = {"sd(log_scale:Intercept|g)": "HalfNormal(0.7)"}
    score = eta + np.exp(log_scale) * noise.rvs(size=len(x), random_state=rng)
    return "y ~ x", {"y": np.searchsorted(cutpoints, score), "z": x + origin}, options


def _stepwise(family, form, data, group_effects, truth, rng):
    names = [f"cutpoint[{k}|{k + 1}]" for k in range(3)]
    cutpoints, slopes = rng.normal(0, 1.5, 3), 2.5 * rng.standard_t(4, 4)
    z = rng.permutation(data["x"]) + 1
    truth |= dict(zip(names, cutpoints, strict=True))
    truth |= dict(zip(["x", *(f"{name}:z" for name in names)], slopes, strict=True))
    eta = slopes[0] * data["x"] + group_effects(truth)
    y = by_steps(family, eta[:, None] + np.outer(z, slopes[1:]) - cutpoints, form.link, rng)
    options = {"link": form.link, "levels": range(4), "priors": {"cutpoints": "Normal(0, 1.5)"}}
    return "y ~ x + cs(z)", {"y": y, "z": z}, options


def _softmax(family, form, data, group_effects, truth, rng):
    while True:  # three Student's t that add up to zero
        slopes = rng.standard_t(4, 2)
        if rng.random() < stats.t.pdf(slopes.sum(), 4) / stats.t.pdf(0, 4):
            break
    slopes = 2.5 * (np.r_[-slopes.sum(), slopes] + slopes.sum())
    intercepts = np.r_[0, rng.normal(0, 1.5, 2)]
    scores = intercepts + np.outer(data["x"], slopes)
    for at, level in enumerate(LEVELS):
        prefix, sds = f"level[{level}]:", {}
        scores[:, at] += group_effects(sds)
        truth |= {f"sd({prefix}{name[3:]}": sd for name, sd in sds.items() if name[:3] == "sd("}
        if at:
            truth |= {f"{prefix}Intercept": intercepts[at], f"{prefix}x": slopes[at]}
    options, log = {"levels": LEVELS, "priors": {"Intercept": "Normal(0, 1.5)"}}, rng.normal(2, 1.5)
    if form.options:
        slope = rng.standard_t(4)
        truth |= {"log_concentration:Intercept": log, "log_concentration:x": slope}
        options["priors"]["log_concentration:Intercept"] = "Normal(2, 1.5)"
        options["dispersion"], log = "x", log + slope * data["x"]
    elif family == "dirichlet_multinomial":
        truth["concentration"], options["priors"]["concentration"] = (
            np.exp(log),
            "LogNormal(2, 1.5)",
        )
    left, columns = unordered(family, scores, data["n"], np.exp(log), rng)
    return f"{left} ~ x", columns, options


def awkward(seed):
    """The arguments of `fit` for a small table with rare levels, empty cells and strong effects."""
    rng = np.random.default_rng([seed, 2])
    family = ["ordinal", *STEPWISE, *UNORDERED][seed % 6]
    rows, strength = rng.choice([12, 40, 150]), rng.choice([0.3, 1, 3])
    x, k, g = (rng.permutation(rows) % count for count in (rng.choice([3, 7, rows]), 3, 6))
    data = pd.DataFrame({"x": (x - x.mean()) / x.std(), "k": k, "g": g})
    data["w"] = rng.choice([[1, 1, 1], [1, 2, 3], [1, 1, 8]])[rng.integers(3, size=rows)]
    scores = rng.normal(0, 2, 3) + np.outer(data["x"], rng.normal(0, strength, 3))
    scores += rng.normal(0, strength, (3, 3))[k]
    terms, options = "x + k", {"levels": LEVELS}
    if family in UNORDERED:
        trials = rng.choice([1, 5, 30]) * rng.choice([1, 30]) ** (rng.random(rows) < 0.3)
        left, columns = unordered(family, scores, trials, rng.choice([2, 1e4]), rng)
    else:
        options["link"] = "logit" if family == "ordinal_adjacent" else str(rng.choice(list(NOISES)))
        steps = by_steps(family, scores[:, :2], options["link"], rng)
        left, columns = "y", {"y": np.array(LEVELS)[steps]}
        if family == "ordinal":
            options["dispersion"] = str(rng.choice(["x", "k"]))
        else:
            terms = rng.choice(["x + k", "cs(x) + k", "x + cs(k)"])
    formula = f"{left} | weights(w) ~ {terms}" + " + (1 | g)" * (rng.random() < 0.3)
    return formula, data.assign(**columns), options | {"family": family}


def examine(seed, ess, shift):
    """As `search.examine`, without the optimiser. `same` also reverses unordered levels."""
    formula, data, options = awkward(seed)
    rng, family = np.random.default_rng([seed, 3]), options["family"]

    def predicted(table, rows, **changes):
        """The share of the last level in each value of k, (draw, k)."""
        table, rows = (each.assign(k=each["k"].astype(str)) for each in (table, rows))
        prediction = tl.fit(formula, table, **options | changes, ess=ess, rng=rng).predict(rows)
        return prediction.draws[..., prediction.levels.index("c")] @ np.eye(3)[data["k"]]

    relabelled = data.assign(**{c: rng.permutation(data[c].max() + 1)[data[c]] for c in "kg"})
    repeated = relabelled.loc[rng.permutation(data.index.repeat(data["w"]))].assign(w=1)
    extra = data["k"] == 1
    raised = (
        data.assign(y=data["y"].mask(extra, "c"))
        if "y" in data
        else data.assign(c=data["c"] + extra)
    )
    try:
        medians = np.median(predicted(data, data), axis=0)
        same = predicted(repeated, relabelled, levels=LEVELS[:: -1 if family in UNORDERED else 1])
        more = predicted(raised, data)
    except tl.ConvergenceError:
        return family, None, ["refused"]
    faults = {
        "same": np.abs((same < medians).mean(axis=0) - 0.5).max() > shift,
        "more": (more < medians)[:, 1].mean() > 0.5 + shift,
    }
    return family, None, [name for name, failed in faults.items() if failed]
