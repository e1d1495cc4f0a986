"""Hurdles, bounds, bands, the COM-Poisson and shares, for `calibration` and `search`.

All of it is written from the manual, and shares no code with tallies.
"""

from functools import cache
from itertools import product

import numpy as np
from scipy import ndimage, special, stats
from scipy.special import expit, gammaln, log_expit

from benchmarks.optimiser import Posterior, log_t

MODELS = [
    "poisson, hurdle",
    "gamma_poisson, hurdle",
    "poisson, truncated",
    "gamma_poisson, truncated",
    "poisson, banded",
    "gamma_poisson, banded",
    "com_poisson",
    "beta",
    "ordered_beta",
]
FORMS = [
    "plain",
    "ten rows",
    "twelve groups",
    "eighty small groups",
    "correlated slopes",
    "dispersion formula",
]
CASES = [
    (model, form)
    for model, form in product(MODELS, FORMS)
    if not (model.startswith("poisson") and form == "dispersion formula")
]
CASES += product(["beta", "ordered_beta"], ["probit", "cloglog"])
LEFT = {"truncated": ["trunc(lb=2)"], "banded": ["upto(high)"]}
BANDS = np.array([0, 1, 2, 5, 10, 60, np.inf])
# A COM-Poisson's masses are listed. Its tables are left out by their outcomes, which keeps ranks
# uniform; with a mean beyond the second limit they all but surely would be.
LARGEST_LISTED, LARGEST_MEAN = 60, 400
LOG_MEANS, LOG_DECAYS, GRID = (-12, 5), (-7, 4.5), 0.1  # of the table that the optimiser climbs
CUTPOINTS = ["cutpoint[0|between]", "cutpoint[between|1]"]


def com_poisson_listed(mean, decay):
    """The log rate, found by bisection, and the unnormalised log masses of 0, 1, 2, ..."""
    counts = np.arange(16 * np.ceil(mean.max()) + 30)
    logs = -np.broadcast_to(decay, mean.shape)[:, None] * gammaln(counts + 1)
    low, high = np.log(mean / (1 + mean)), decay * np.log1p(mean) + np.log1p(mean)
    for _ in range(34):
        masses = special.softmax(logs + (middle := (low + high) / 2)[:, None] * counts, axis=1)
        low, high = np.where(masses @ counts < mean, (middle, high), (low, middle))
    return middle, logs + middle[:, None] * counts


def com_poisson(mean, decay, rng):
    masses = special.softmax(com_poisson_listed(mean, decay)[1], axis=1)
    return (masses.cumsum(axis=1) < rng.random((len(mean), 1))).sum(axis=1)


def com_poisson_guess(mean, decay):
    """Of the log rate, and of mean × log rate - log Z. Their errors level off towards both ends."""
    log_rate = np.log(mean) + (decay - 1) * np.log1p(mean)
    return np.array([log_rate, decay * gammaln(mean + 1) - np.log1p(mean) / 2])


@cache
def com_poisson_errors():
    """Those of the guesses, listed on a grid and held as cubic splines."""
    decay, errors = np.exp(np.arange(*LOG_DECAYS, GRID)), []
    for mean in np.exp(np.arange(*LOG_MEANS, GRID))[:, None] + 0 * decay:
        log_rate, logs = com_poisson_listed(mean, decay)
        exact = log_rate, mean * log_rate - special.logsumexp(logs, axis=1)
        errors.append(exact - com_poisson_guess(mean, decay))
    return [ndimage.spline_filter(each, mode="nearest") for each in np.swapaxes(errors, 0, 1)]


def com_poisson_mass(y, log_mean, log_decay):
    log_mean, log_decay = np.broadcast_arrays(log_mean, np.clip(log_decay, *LOG_DECAYS))
    mean, decay = np.exp(log_mean), np.exp(log_decay)
    at = np.array([log_mean.clip(*LOG_MEANS) - LOG_MEANS[0], log_decay - LOG_DECAYS[0]]) / GRID
    log_rate, dual = com_poisson_guess(mean, decay) + [
        ndimage.map_coordinates(each, np.nan_to_num(at), mode="nearest", prefilter=False)
        for each in com_poisson_errors()
    ]
    return (y - mean) * log_rate - decay * gammaln(y + 1) + dual


def at_least(lowest, mean, shape, rng):
    """A count, given that it reaches `lowest`: by its tail, or else by the masses just there."""
    count = stats.poisson(mean) if shape is None else stats.nbinom(shape, shape / (shape + mean))
    ratio, chance = (mean, 0) if shape is None else np.array([shape * mean, mean]) / (shape + mean)
    steps = np.arange(lowest, lowest + 12)[:, None]
    masses = np.cumprod(np.vstack([mean**0, (ratio + chance * steps) / (steps + 1)]), axis=0)
    uniform = rng.random(len(mean))
    near = lowest + (masses.cumsum(axis=0) < uniform * masses.sum(axis=0)).sum(axis=0)
    is_near = masses[-1] < 1e-9
    return np.where(is_near, near, count.isf(np.where(is_near, 1, uniform * count.sf(lowest - 1))))


def outcomes(model, eta, spread, zero, cutpoints, inverse_link, rng):
    """The columns of the outcome, or None where floats cannot hold them."""
    family, _, kind = model.partition(", ")
    if "beta" in family:
        p = inverse_link(eta).clip(1e-300, 1 - 1e-16)
        y = rng.beta(p * spread + 1e-300, (1 - p) * spread + 1e-300)
        between = np.ones(len(y), bool)
        if family == "ordered_beta":
            uniform = rng.random(len(y))
            is_zero, below_one = (uniform < inverse_link(each - eta) for each in cutpoints)
            between = below_one & ~is_zero
            y = np.where(between, y, ~below_one)
        inner = y[between]
        return (
            {"y": y} if len(inner) > 1 and 1e-100 < inner.min() < inner.max() < 1 - 1e-13 else None
        )
    mean = np.exp(eta.clip(-100, 20))
    if family == "com_poisson":
        y = com_poisson(mean, spread, rng) if mean.max() < LARGEST_MEAN else np.array([np.inf])
        return {"y": y} if y.max() <= LARGEST_LISTED else None
    shape = None if family == "poisson" else spread + 0 * mean
    y = at_least({"hurdle": 1, "truncated": 2, "banded": 0}[kind], mean, shape, rng)
    if not 0 <= y.min() <= y.max() < 1e7:
        return None
    if kind == "banded":
        band = np.searchsorted(BANDS, y, "right")
        return {"y": BANDS[band - 1], "high": BANDS[band] - 1}
    return {"y": y * (rng.random(len(y)) > expit(zero)) if kind == "hurdle" else y}


def from_the_prior(model, form, data, group_effects, inverse_link, rng):
    """As `calibration.simulate`. Priors are tamer where a vague one would mostly overflow."""
    family, _, kind = model.partition(", ")
    x, options, priors = data["x"], {}, {"Intercept": "Normal(0.5, 1)", "x": "Normal(0, 0.7)"}
    truth = {"Intercept": rng.normal(0.5, 1), "x": rng.normal(0, 0.7)}
    eta = truth["Intercept"] + truth["x"] * x + group_effects(truth)
    spread = zero = cutpoints = None
    if name := {"poisson": "", "gamma_poisson": "shape", "com_poisson": "decay"}.get(
        family, "concentration"
    ):
        varies = "dispersion" in form.options
        key = f"log_{name}:Intercept" if varies else name
        log = {"shape": -2 * np.log(abs(rng.standard_t(4))), "decay": rng.logistic()}.get(name)
        if log is None:  # the default depends on the pooled share
            log, priors[key] = rng.normal(2.5, 1), f"{'Normal' if varies else 'LogNormal'}(2.5, 1)"
        truth[key] = log if varies else np.exp(log)
        if varies:
            truth[f"log_{name}:x"], options["dispersion"] = rng.normal(), "x"
            priors[f"log_{name}:x"] = "Normal(0, 1)"
        spread = np.exp(log + truth.get(f"log_{name}:x", 0) * x)
    if kind == "hurdle":
        truth |= {"hurdle:Intercept": rng.logistic(), "hurdle:x": 2.5 * rng.standard_t(4)}
        zero, options["hurdle"] = truth["hurdle:Intercept"] + truth["hurdle:x"] * x, "x"
    if family == "ordered_beta":
        cutpoints = np.sort(2.5 * rng.standard_t(4, 2))
        priors["cutpoints"] = "StudentT(4, 0, 2.5)"  # the default depends on which ends occur
        truth |= dict(zip(CUTPOINTS, cutpoints, strict=True))
    if "beta" in family:
        options["link"] = form.link
    with np.errstate(all="ignore"):
        if (drawn := outcomes(model, eta, spread, zero, cutpoints, inverse_link, rng)) is None:
            return None
    formula = f"{' | '.join(['y', *LEFT.get(kind, ())])} ~ x + {form.terms}".rstrip(" +")
    arguments = {"formula": formula, "data": data | drawn, "family": family, "priors": priors}
    return arguments | options, truth


def awkward(model, eta, columns, rng):
    """For `search`: the outcome's columns around these predictors, and the options of `fit`."""
    (family, _, kind), x = model.partition(", "), columns["x"]
    options = {"hurdle": "x"} if kind == "hurdle" else {}
    if family != "poisson" and rng.random() < 0.25:
        options["dispersion"] = "x"
    reach = {"com_poisson": (-9, 3), "beta": (-4, 4), "ordered_beta": (-4, 4)}.get(family, (-9, 7))
    while True:
        spread = rng.choice([0.3, 1.5, 8]) * (30 if "beta" in family else 1)
        zero, cutpoints = rng.normal(-0.5, 1.5) + rng.normal(0, 2) * x, np.sort(rng.normal(0, 3, 2))
        with np.errstate(all="ignore"):
            if drawn := outcomes(model, eta.clip(*reach), spread, zero, cutpoints, expit, rng):
                return drawn | {"n": 1}, options


def raised(model, data, chosen):
    """The data with higher outcomes in the chosen rows; a hurdle's zeros stay."""
    y = data["y"]
    if "beta" in model:
        return data.assign(y=np.where(chosen, y / (y + (1 - y) / 2), y))
    if "banded" in model:
        band = np.minimum(np.searchsorted(BANDS, y) + chosen, len(BANDS) - 2)
        return data.assign(y=BANDS[band], high=BANDS[band + 1] - 1)
    return data.assign(y=y + (chosen & ((y > 0) | ("hurdle" not in model))))


class CountPosterior(Posterior):
    """That of any of `MODELS`."""

    def __init__(self, model, data, terms, options):
        self.rising = CUTPOINTS * (model == "ordered_beta")
        super().__init__(model, data, terms, options)
        self.high = np.asarray(data.get("high", 0))
        self.between = (self.y > 0) & (self.y < 1)

    def _own_names(self):
        return super()._own_names() + self.rising

    def _spread_name(self):
        return "concentration" if "beta" in self.model else super()._spread_name()

    def _totals(self):
        if "beta" in self.model:
            rows = self.between @ self.w
            return self.y * self.between @ self.w, rows, rows
        events, rows, trials = super()._totals()
        return events, (self.y > 0) @ self.w + 0.5 if self.kind == "hurdle" else rows, trials

    def _of_location(self, p, eta, loadings):
        centres = -10 * (self.y > 0).all(), 10 * (self.y < 1).all()
        of_ends = sum(log_t(p[name] - centres[at], 2.5) for at, name in enumerate(self.rising))
        return super()._of_location(p, eta, loadings) + of_ends

    def _of_spread(self, p):
        if "beta" not in self.model:
            return super()._of_spread(p)
        level, *slopes = (p[name] for name in self.spread)
        variance = np.cov(self.y, fweights=self.w * self.between, ddof=0)
        log_root = (level - np.log(self._pooled_variance() / variance)) / 4
        return 3 * log_root - 2 * np.exp(log_root) - sum(each**2 for each in slopes) / (2 * 2.5**2)

    def _log_mass(self, p, eta):
        y = self.y
        if self.family == "com_poisson":
            return com_poisson_mass(y, eta, self._log_spread(p))
        spread = np.exp(self._log_spread(p)) if self.spread else None
        if "beta" in self.model:
            a, b, inner = spread * expit(eta), spread * expit(-eta), np.where(self.between, y, 0.5)
            log = a * np.log(inner) + b * np.log1p(-inner) - special.betaln(a, b)
            if not self.rising:
                return log
            first, gap = p[CUTPOINTS[0]] - eta, p[CUTPOINTS[1]] - p[CUTPOINTS[0]]
            log += log_expit(-first) + log_expit(first + gap) + np.log(-np.expm1(-gap))
            return np.where(self.between, log, log_expit(np.where(y, -first - gap, first)))

        def reaching(count):
            if self.family == "poisson":
                return np.where(count > 0, special.gammainc(count, np.exp(eta)), 1)
            return np.where(
                count > 0, special.betainc(count, spread, expit(eta - np.log(spread))), 1
            )

        if self.kind == "banded":
            is_open = self.high == np.inf
            return np.log(reaching(y) - ~is_open * reaching(np.where(is_open, 1, self.high + 1)))
        log = super()._log_mass(p, eta) - np.log(reaching(1 if self.kind == "hurdle" else 2))
        if self.kind == "truncated":
            return log
        zero = p["hurdle:Intercept"] + p["hurdle:x"] * self.x
        return np.where(y == 0, zero, log) + log_expit(-zero)
