"""The modes of a posterior under the default priors, by code that shares nothing with tallies.

The density is written from the manual's description. Group effects are integrated out by Laplace's
method, and SciPy's BFGS climbs from many random starts.
"""

from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from scipy import optimize, stats
from scipy.special import betaln, expit, gammaln, log_expit, log_ndtr

SPREADS = {
    "beta_binomial": "concentration",
    "gamma_poisson": "shape",
    "gamma_poisson_linear": "scale",
    "com_poisson": "decay",
}
NOISES = {"logit": stats.logistic, "probit": stats.norm, "cloglog": stats.gumbel_l}
STEP = 0.02  # of a linear predictor, for its likelihood's slope and curvature


class Mode(NamedTuple):
    point: np.ndarray
    precision: np.ndarray
    log_mass: float

    def distance(self, points):
        """Squared, in sds."""
        away = points - self.point
        return np.vecdot(away @ self.precision, away)


def log_t(x, scale, df=4):
    return -(df + 1) / 2 * np.log1p((x / scale) ** 2 / df)


def log_tails(link, eta):
    """log F and log(1 - F)."""
    if link == "cloglog":
        rate = np.exp(np.minimum(eta, 200))
        return np.where(eta < -30, eta, np.log(-np.expm1(-rate))), -rate
    log_cdf = log_ndtr if link == "probit" else log_expit
    return log_cdf(eta), log_cdf(-eta)


class Posterior:
    """`y ~ x + k + ...`, with x standardised, k numbered from 0 and each row counted w times.

    A point holds the parameters in `names`: spreads and sds as logs, a correlation as Fisher's z,
    and the `rising` cutpoints as the logs of their gaps.
    """

    rising = ()
    prefixes = ("",)  # of the group terms' columns

    def __init__(self, model, data, terms, options):
        """`terms` lists each group term as (factor, index, columns)."""
        self.model, (self.family, _, self.kind) = model, model.partition(", ")
        self.data, self.terms, self.options = data, terms, options
        self.x, self.k, self.y, self.n, self.w = (np.asarray(data[name]) for name in "xkynw")
        self.contrasts = [f"k[T.{level}]" for level in range(1, self.k.max() + 1)]
        self.spread = [spread] if (spread := self._spread_name()) else []
        if spread and "dispersion" in options:
            self.spread = [f"log_{spread}:Intercept", f"log_{spread}:x"]
        self.names = self._own_names() + self.spread
        for part in {"zero_inflation", "hurdle"} & set(options):
            self.names += [f"{part}:Intercept", f"{part}:x"]
        for prefix, (factor, _, columns) in product(self.prefixes, terms):
            self.names += [f"sd({prefix}{column}|{factor})" for column in columns]
            self.names += [f"cor({prefix}Intercept,{prefix}x|{factor})"] * (len(columns) - 1)

    def _own_names(self):
        return ["x", *self.contrasts, "Intercept"]

    def _spread_name(self):
        return SPREADS.get(self.family)

    def points(self, draws):
        """A fit's draws as points."""
        values = {name: draws[name].ravel() for name in self.names}
        for name in self.names:
            if name.startswith("sd(") or name in SPREADS.values():
                values[name] = np.log(values[name])
            elif name.startswith("cor("):
                values[name] = np.arctanh(values[name])
        for before, name in pairwise(self.rising):
            values[name] = np.log(draws[name] - draws[before]).ravel()
        return np.column_stack(list(values.values()))

    def __call__(self, points):
        p = dict(zip(self.names, points.T[..., None], strict=True))
        value = sum(p[name] for name in self.rising[1:]) + 0 * points[:, :1]
        for before, name in pairwise(self.rising):
            p[name] = p[before] + np.exp(p[name])
        eta, (loadings, of_groups) = self._eta(p), self._groups(p)
        value += of_groups + self._of_location(p, eta, loadings) + self._of_spread(p)
        for part in {"zero_inflation", "hurdle"} & set(self.options):
            level = p[f"{part}:Intercept"]
            value += log_expit(level) + log_expit(-level) + log_t(p[f"{part}:x"], 2.5)
        if not self.terms:
            return value[:, 0] + self._log_mass(p, eta) @ self.w
        return value[:, 0] + self._integrated(p, eta, loadings)

    def _mean(self, by_row):
        return (by_row @ self.w / self.w.sum())[..., None]

    def _levels(self, p, prefix=""):
        """What each value of k adds, (point, value)."""
        contrasts = [p[prefix + name] for name in self.contrasts]
        return np.hstack([0 * contrasts[0], *contrasts])

    def _eta(self, p, prefix=""):
        slope = p.get(f"{prefix}x", 0)
        return p.get(f"{prefix}Intercept", 0) + slope * self.x + self._levels(p, prefix)[:, self.k]

    def _totals(self):
        return self.y @ self.w + 0.5, self.w.sum(), self.n @ self.w + 1

    def _of_slopes(self, slope, levels):
        """The log prior of x's slope and of k's values; the latter may have leading axes."""
        distances = levels[..., 1:]
        if levels.shape[-1] > 2:
            distances = levels - levels.mean(axis=-1, keepdims=True)
        return log_t(slope, 2.5) + log_t(distances, 2.5).sum(axis=-1, keepdims=True)

    def _of_location(self, p, eta, loadings):
        events, rows, trials = self._totals()
        pooled = events / (
            trials - events if "beta" in self.model or "binom" in self.model else rows
        )
        of_intercept = log_t(self._mean(eta) - np.log(pooled), 2.5)
        return of_intercept + self._of_slopes(p["x"], self._levels(p))

    def _of_spread(self, p):
        if not self.spread:
            return 0
        log, slopes = p[self.spread[0]], sum(log_t(p[name], 2.5) for name in self.spread[1:])
        if self.family == "com_poisson":
            return log_expit(log) + log_expit(-log) + slopes
        events, rows, _ = self._totals()
        relative = {
            "concentration": lambda: -log - np.log(self._pooled_variance()),
            "shape": lambda: -log,
            "scale": lambda: log - np.log(events / rows),
        }[self._spread_name()]() / 2
        return log_t(np.exp(relative), 1) + relative + slopes

    def _pooled_variance(self):
        events, _, trials = self._totals()
        return events * (trials - events) / trials**2

    def _log_spread(self, p):
        return p[self.spread[0]] + sum(p[name] * self.x for name in self.spread[1:])

    def _groups(self, p):
        """Each row's loadings on standard normal effects, (point, row, effect); the sds' prior."""
        blocks, total = [np.zeros((len(p[self.names[0]]), len(self.x), 0))], 0
        for prefix, (factor, index, columns) in product(self.prefixes, self.terms):
            logs = [p[f"sd({prefix}{column}|{factor})"] for column in columns]
            total += sum(log_t(np.exp(log), 2.5, df=3) + log for log in logs)
            own = [
                np.exp(log) * (self.x if c == "x" else 1 + 0 * self.x)
                for log, c in zip(logs, columns, strict=True)
            ]
            if len(columns) == 2:
                rho = np.tanh(p[f"cor({prefix}Intercept,{prefix}x|{factor})"])
                total += 2 * np.log1p(-(rho**2))
                own = [own[0] + rho * own[1], np.sqrt(1 - rho**2) * own[1]]
            blocks += [each[..., None] * np.eye(index.max() + 1)[index] for each in own]
        return np.concatenate(blocks, axis=-1), total

    def _log_mass(self, p, eta):
        y, n = self.y, self.n
        spread = np.exp(self._log_spread(p)) if self.spread else None
        if self.family == "binomial":
            log = y * log_expit(eta) + (n - y) * log_expit(-eta)
        elif self.family == "beta_binomial":
            a, b = spread * expit(eta), spread * expit(-eta)
            log = betaln(y + a, n - y + b) - betaln(a, b)
        elif self.family == "poisson":
            log = y * eta - np.exp(eta) - gammaln(y + 1)
        else:
            shape = spread if self.family == "gamma_poisson" else np.exp(eta) / spread
            odds = eta - np.log(shape)
            log = y * log_expit(odds) + shape * log_expit(-odds)
            log = log - betaln(shape, y + 1) - np.log(shape + y)
        if "zero_inflation" in self.options:
            zero = p["zero_inflation:Intercept"] + p["zero_inflation:x"] * self.x
            log = np.logaddexp(np.where(y == 0, zero, -np.inf), log) + log_expit(-zero)
        return log

    def _expansion(self, p, eta, columns, z):
        """The log likelihood with the effects z, and its slopes and information in them."""
        at = eta + (columns @ z)[..., 0]
        down, here, up = (self._log_mass(p, at + h) * self.w for h in (-STEP, 0, STEP))
        bend = np.maximum(2 * here - up - down, 0) / STEP**2
        slopes = columns.mT @ (up - down)[..., None] / (2 * STEP)
        return here.sum(axis=1), slopes, columns.mT * bend[:, None] @ columns

    def _integrated(self, p, eta, loadings):
        """Newton's method for the effects: of the first point, and from there of all the others."""
        z = np.zeros((1, loadings.shape[-1], 1))
        for some in (slice(1), slice(None)):
            own, columns = {name: values[some] for name, values in p.items()}, loadings[some]
            for _ in range(40):
                value, slope, information = self._expansion(own, eta[..., some, :], columns, z)
                precision, slope = np.eye(z.shape[1]) + information, slope - z
                move = np.linalg.solve(precision, np.nan_to_num(slope))
                largest = np.abs(columns @ move).max(axis=1, keepdims=True)
                if not largest.max() > 1e-4:
                    break
                z = z + move / np.maximum(largest / 1.5, 1)
        value += (slope * move - z**2).sum(axis=(1, 2)) / 2
        return value - np.linalg.slogdet(precision)[1] / 2


def find_modes(posterior, starts, rng, also, step=1e-4):
    """The distinct modes that BFGS reaches from random starts and one more, heaviest first."""
    size = len(posterior.names)
    nudges = np.vstack([np.zeros(size), step * np.eye(size), -step * np.eye(size)])

    def downhill(point):
        try:
            here, *around = posterior(point + nudges)
        except np.linalg.LinAlgError:
            return np.inf, np.zeros(size)
        slopes = np.subtract(*np.reshape(around, (2, size))) / (2 * step)
        usable = np.isfinite(here + slopes.sum()) and np.abs(point).max() < 25
        return (-here, -slopes) if usable else (1e30, np.zeros(size))

    wide = [
        name in SPREADS.values() or (name.startswith(("log_", "sd(")) and not name.endswith(":x"))
        for name in posterior.names
    ]
    is_sd = np.array([name.startswith("sd(") for name in posterior.names])
    modes = []
    with np.errstate(all="ignore"):
        for remaining in range(starts, -1, -1):
            start = np.where(wide, rng.uniform(-9, 13, size), rng.normal(0, 1.5, size))
            start[is_sd] = rng.uniform(-6, 1, is_sd.sum())
            if posterior.family == "gamma_poisson_linear":
                start[np.array(wide) & ~is_sd] *= -1
            if posterior.family == "com_poisson":
                start[np.array(wide) & ~is_sd] /= 3
            start = start if remaining else also

            def stop_if_known(point):
                if any(mode.distance(point) < 1 for mode in modes):
                    raise StopIteration

            found = optimize.minimize(
                downhill,
                start,
                jac=True,
                method="BFGS",
                callback=stop_if_known,
                options={"gtol": 0.01, "maxiter": 100},
            )
            if found.fun >= 1e30 or any(mode.distance(found.x) < 1 for mode in modes):
                continue
            slopes = [downhill(found.x + 10 * nudge)[1] for nudge in nudges[1:]]
            precision = np.subtract(*np.reshape(slopes, (2, size, size))) / (20 * step)
            precision = (precision + precision.T) / 2
            values = np.linalg.eigvalsh(precision)
            if values.min() > 0.01 and found.jac @ np.linalg.solve(precision, found.jac) < 0.1:
                modes.append(Mode(found.x, precision, -found.fun - np.log(values).sum() / 2))
    return sorted(modes, key=lambda mode: -mode.log_mass)
