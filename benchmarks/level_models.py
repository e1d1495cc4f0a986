"""Data from the models that have a predictor for each step or level, and from ratings' spread.

`benchmarks.calibration` and `benchmarks.search` use them. The code shares nothing with tallies.
"""

from functools import partial

import numpy as np
from scipy import stats
from scipy.special import betaln, log_expit, softmax

from benchmarks.optimiser import NOISES, STEP, Posterior, log_t, log_tails

MOMENTS = {link: (noise.mean(), noise.var()) for link, noise in NOISES.items()}
CUTPOINTS = [f"cutpoint[{k}|{k + 1}]" for k in range(3)]
STEPWISE = ["ordinal_sequential", "ordinal_adjacent"]
UNORDERED = ["categorical", "multinomial", "dirichlet_multinomial"]
LEVELS = ["a", "b", "c"]
MODELS = ["ordinal, any link", "ordinal, scale", *STEPWISE, *(f"{each}, cs" for each in STEPWISE)]
MODELS += UNORDERED
CASES = [
    *(("ordinal", form) for form in ("probit", "cloglog", "dispersion formula")),
    ("ordinal", "groups in the dispersion"),
    *(
        (family, form)
        for family in STEPWISE + UNORDERED
        for form in (
            "plain",
            "ten rows",
            "twelve groups",
            "eighty small groups",
            "uncorrelated slopes",
        )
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
    truth |= dict(zip(CUTPOINTS, cutpoints, strict=True))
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
    cutpoints, slopes = rng.normal(0, 1.5, 3), 2.5 * rng.standard_t(4, 4)
    z = rng.permutation(data["x"]) + 1
    truth |= dict(zip(CUTPOINTS, cutpoints, strict=True))
    truth |= dict(zip(["x", *(f"{name}:z" for name in CUTPOINTS)], slopes, strict=True))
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
        slope = 2.5 * rng.standard_t(4)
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


def awkward(model, eta, columns, rng):
    """For `search`: the outcome's columns, with rare levels and empty cells; and the options."""
    (family, _, kind), x, k = model.partition(", "), columns["x"], columns["k"]
    strength = rng.choice([0.3, 1, 3])
    uneven = rng.normal(0, 2, 3) + np.outer(x, rng.normal(0, strength, 3))
    if family in UNORDERED:
        scores = uneven + rng.normal(0, strength, (k.max() + 1, 3))[k] + np.outer(eta, [0, 0, 1])
        # Large rows may agree closely while small ones differ widely.
        size = columns["n"] ** (family != "categorical")
        concentration = np.where(size > 30, *rng.choice([2, 1e4], 2))
        drawn = unordered(family, scores, size, concentration, rng)[1]
        options = {"levels": LEVELS}
        if family == "dirichlet_multinomial" and rng.random() < 0.25:
            options["dispersion"] = "x"
        return {"y": 0, "n": size} | drawn, options
    link = "logit" if family == "ordinal_adjacent" else str(rng.choice(list(NOISES)))
    options = {"link": link, "levels": range(4)} | ({"dispersion": "x"} if kind == "scale" else {})
    return {"y": by_steps(family, eta[:, None] + uneven, link, rng), "n": 1}, options


def raised(model, data, chosen):
    """The data with higher ratings, or more of the last category, in the chosen rows."""
    if model == "categorical":
        return data.assign(y=data["y"].mask(chosen, "c"))
    if model in UNORDERED:
        return data.assign(c=data["c"] + chosen)
    return data.assign(y=np.minimum(data["y"] + chosen, 3))


class CumulativePosterior(Posterior):
    """Ratings from 0 to 3."""

    rising = CUTPOINTS

    def _own_names(self):
        return ["x", *self.contrasts, *CUTPOINTS] + ["log_scale:x"] * (self.kind == "scale")

    def _of_location(self, p, eta, loadings):
        mean, variance = MOMENTS[self.options.get("link", "logit")]
        variance += self._mean((eta - self._mean(eta)) ** 2 + (loadings**2).sum(axis=-1))
        scale = np.sqrt(3 * variance) / np.pi
        z = np.array([p[name] - mean - self._mean(eta) for name in CUTPOINTS]) / scale
        total = (log_expit(z) + log_expit(-z) - np.log(scale)).sum(axis=0)
        return (
            total + self._of_slopes(p["x"], self._levels(p)) + log_t(p.get("log_scale:x", 0), 0.5)
        )

    def _log_mass(self, p, eta):
        edges = np.hstack([p["x"] - np.inf, *(p[name] for name in CUTPOINTS), p["x"] + np.inf])
        scale, link = np.exp(p.get("log_scale:x", 0) * self.x), self.options.get("link", "logit")
        lower, upper = ((edges[:, at] - eta) / scale for at in (self.y, self.y + 1))
        (below, from_here), (to_here, above) = log_tails(link, lower), log_tails(link, upper)
        more, less = np.where(lower < -upper, [to_here, below], [from_here, above])
        return more + np.log(-np.expm1(less - more))


class StepPosterior(Posterior):
    """Ratings from 0 to 3, with `cs(x)` in place of x if that is the model's kind."""

    def _own_names(self):
        self.slopes = [f"{name}:x" for name in CUTPOINTS] if self.kind else ["x"]
        return [*self.slopes, *self.contrasts, *CUTPOINTS]

    def _of_location(self, p, eta, loadings):
        counts = np.bincount(self.y, self.w, 4) + 1 / 4
        pooled = -np.diff(np.log(counts))
        if self.family == "ordinal_sequential":
            pooled = NOISES[self.options["link"]].ppf(counts / counts[::-1].cumsum()[::-1])[:3]
        pairs = zip(CUTPOINTS, pooled, strict=True)
        total = sum(log_t(p[name] - self._mean(eta) - centre, 2.5) for name, centre in pairs)
        total += sum(log_t(p[name], 2.5) for name in self.slopes)
        return total + self._of_slopes(0, self._levels(p))

    def _log_mass(self, p, eta):
        up = np.array([eta + p.get(f"{name}:x", 0) * self.x - p[name] for name in CUTPOINTS])
        steps = np.arange(3)[:, None, None]
        if self.family == "ordinal_adjacent":
            whole = np.logaddexp(0, np.logaddexp.reduce(up.cumsum(axis=0)))
            return (up * (steps < self.y)).sum(axis=0) - whole
        stops, passes = log_tails(self.options["link"], -up)
        return np.where(steps < self.y, passes, stops * (steps == self.y)).sum(axis=0)


class SoftmaxPosterior(Posterior):
    """Three categories. η is (level, point, row), and each level has a third of the effects."""

    prefixes = tuple(f"level[{level}]:" for level in LEVELS)

    def __init__(self, model, data, terms, options):
        super().__init__(model, data, terms, options)
        labelled = model == "categorical"
        self.counts = np.array([data["y"] == each if labelled else data[each] for each in LEVELS])
        self.pooled = (self.counts @ self.w + 1 / 3) / (self.n @ self.w + 1)

    def _own_names(self):
        names = ["x", *self.contrasts, "Intercept"]
        return [prefix + name for prefix in self.prefixes[1:] for name in names]

    def _spread_name(self):
        return "concentration" if self.family == "dirichlet_multinomial" else None

    def _pooled_variance(self):
        return np.mean(self.pooled * (1 - self.pooled))

    def _by_level(self, of_prefix):
        second, third = map(of_prefix, self.prefixes[1:])
        return np.array([0 * second, second, third])

    def _eta(self, p):
        return self._by_level(partial(super()._eta, p))

    def _of_location(self, p, eta, loadings):
        intercepts, slopes, levels = (
            each - each.mean(axis=0)
            for each in (
                self._mean(eta) - np.log(self.pooled)[:, None, None],
                self._by_level(lambda prefix: p[f"{prefix}x"]),
                self._by_level(partial(self._levels, p)),
            )
        )
        return (log_t(intercepts, 2.5) + self._of_slopes(slopes, levels)).sum(axis=0)

    def _log_mass(self, p, eta):
        logs, counts = eta - np.logaddexp.reduce(eta), self.counts[:, None]
        if not self.spread:
            return (counts * logs).sum(axis=0)
        concentration = np.exp(self._log_spread(p))
        shapes = concentration * np.exp(logs)
        of_levels = betaln(shapes, counts + 1) + np.log(shapes + counts)
        whole = betaln(concentration, self.n + 1) + np.log(concentration + self.n)
        return whole - of_levels.sum(axis=0)

    def _expansion(self, p, eta, columns, z):
        """A common shift changes nothing, so the information is a sum over pairs of levels."""
        own = columns * np.eye(3).repeat(columns.shape[-1] // 3, axis=1)[:, None, None]
        at, nudges = eta + (own @ z)[..., 0], STEP * np.eye(3)[..., None, None]
        here = self._log_mass(p, at) * self.w
        down, up = (
            np.array([self._log_mass(p, at + sign * each) * self.w for each in nudges])
            for sign in (-1, 1)
        )
        bends = (2 * here - up - down) / STEP**2
        of_others = np.maximum(bends.sum(axis=0) / 2 - bends, 0)
        others = own[[1, 2, 0]] - own[[2, 0, 1]]
        slopes = (own.mT @ (up - down)[..., None]).sum(axis=0) / (2 * STEP)
        return here.sum(axis=1), slopes, (others.mT * of_others[:, :, None] @ others).sum(axis=0)


POSTERIORS = (
    {"ordinal": CumulativePosterior}
    | dict.fromkeys(STEPWISE, StepPosterior)
    | dict.fromkeys(UNORDERED, SoftmaxPosterior)
)
