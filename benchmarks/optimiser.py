"""The modes of a posterior under the default priors, by code that shares nothing with tallies.

The density is written from the manual's description. Group effects are integrated out by Laplace's
method, and SciPy's BFGS climbs from many random starts.
"""

from typing import NamedTuple

import numpy as np
from scipy import optimize
from scipy.special import betaln, expit, gammaln, log_expit

SPREADS = {
    "beta_binomial": "concentration",
    "gamma_poisson": "shape",
    "gamma_poisson_linear": "scale",
}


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


class Posterior:
    """`y ~ x + k + ...`, with x standardised, k numbered from 0 and each row counted w times.

    A point holds the parameters in `names`: spreads, sds and the gaps between cutpoints as logs,
    and a correlation as Fisher's z.
    """

    def __init__(self, family, data, terms, options):
        """`terms` lists each group term as (factor, index, columns)."""
        self.family, self.terms, self.options = family, terms, options
        self.x, self.k, self.y, self.n, self.w = (np.asarray(data[name]) for name in "xkynw")
        self.contrasts = [f"k[T.{level}]" for level in range(1, self.k.max() + 1)]
        self.cutpoints = [f"cutpoint[{k}|{k + 1}]" for k in range(3)] * (family == "ordinal")
        self.names = ["x", *self.contrasts, *(self.cutpoints or ["Intercept"])]
        if spread := SPREADS.get(family):
            formula = [f"log_{spread}:Intercept", f"log_{spread}:x"]
            self.spread = formula if "dispersion" in options else [spread]
            self.names += self.spread
        if "zero_inflation" in options:
            self.names += ["zero_inflation:Intercept", "zero_inflation:x"]
        for factor, _, columns in terms:
            self.names += [f"sd({column}|{factor})" for column in columns]
            self.names += [f"cor(Intercept,x|{factor})"] * (len(columns) - 1)

    def points(self, draws):
        """A fit's draws as points."""
        values = {name: draws[name].ravel() for name in self.names}
        for name in self.names:
            if name.startswith("sd(") or name in SPREADS.values():
                values[name] = np.log(values[name])
            elif name.startswith("cor("):
                values[name] = np.arctanh(values[name])
            elif name in self.cutpoints[1:]:
                before = self.cutpoints[self.cutpoints.index(name) - 1]
                values[name] = np.log(draws[name] - draws[before]).ravel()
        return np.column_stack(list(values.values()))

    def __call__(self, points):
        p = dict(zip(self.names, points.T[..., None], strict=True))
        levels = np.hstack([0 * p["x"], *(p[name] for name in self.contrasts)])
        eta = p.get("Intercept", 0) + p["x"] * self.x + levels[:, self.k]
        loadings, value = self._groups(p)
        value = value + self._log_prior(p, levels, eta, loadings)
        if not self.terms:
            return value + self._log_mass(p, eta) @ self.w
        return value + self._integrated(p, eta, loadings)

    def _mean(self, by_row):
        return (by_row @ self.w / self.w.sum())[:, None]

    def _edges(self, p):
        first, *gaps = (p[name] for name in self.cutpoints)
        return np.hstack([first - np.inf, first, *np.exp(gaps), first + np.inf])

    def _totals(self):
        return self.y @ self.w + 0.5, self.w.sum(), self.n @ self.w + 1

    def _log_prior(self, p, levels, eta, loadings):
        total = log_t(p["x"], 2.5)
        if levels.shape[1] == 2:
            total += log_t(levels[:, 1:], 2.5)
        else:
            total += log_t(levels - levels.mean(axis=1, keepdims=True), 2.5).sum(axis=1)[:, None]
        events, rows, trials = self._totals()
        if self.cutpoints:
            variance = self._mean((eta - self._mean(eta)) ** 2 + (loadings**2).sum(axis=-1))
            scale = np.sqrt(1 + 3 * variance / np.pi**2)
            z = (self._edges(p)[:, 1:-1].cumsum(axis=1) - self._mean(eta)) / scale
            total += (log_expit(z) + log_expit(-z) - np.log(scale)).sum(axis=1)[:, None]
            total += sum(p[name] for name in self.cutpoints[1:])
        else:
            pooled = events / (trials - events if "binomial" in self.family else rows)
            total += log_t(self._mean(eta) - np.log(pooled), 2.5)
        if self.family in SPREADS:
            log = p[self.spread[0]]
            relative = {
                "beta_binomial": lambda: -(log + np.log(events * (trials - events) / trials**2)),
                "gamma_poisson": lambda: -log,
                "gamma_poisson_linear": lambda: log - np.log(events / rows),
            }[self.family]() / 2
            total += log_t(np.exp(relative), 1) + relative
            total += sum(log_t(p[name], 2.5) for name in self.spread[1:])
        if "zero_inflation" in self.options:
            level = p["zero_inflation:Intercept"]
            total += log_expit(level) + log_expit(-level) + log_t(p["zero_inflation:x"], 2.5)
        return total[:, 0]

    def _groups(self, p):
        """Each row's loadings on standard normal effects, (point, row, effect); the sds' prior."""
        blocks, total = [np.zeros((len(p["x"]), len(self.x), 0))], 0 * p["x"]
        for factor, index, columns in self.terms:
            logs = [p[f"sd({column}|{factor})"] for column in columns]
            total += sum(log_t(np.exp(log), 2.5, df=3) + log for log in logs)
            own = [
                np.exp(log) * (self.x if c == "x" else 1 + 0 * self.x)
                for log, c in zip(logs, columns, strict=True)
            ]
            if len(columns) == 2:
                rho = np.tanh(p[f"cor(Intercept,x|{factor})"])
                total += 2 * np.log1p(-(rho**2))
                own = [own[0] + rho * own[1], np.sqrt(1 - rho**2) * own[1]]
            blocks += [each[..., None] * np.eye(index.max() + 1)[index] for each in own]
        return np.concatenate(blocks, axis=-1), total[:, 0]

    def _log_mass(self, p, eta):
        y, n = self.y, self.n
        if self.family in SPREADS:
            spread = np.exp(p[self.spread[0]] + sum(p[name] * self.x for name in self.spread[1:]))
        if self.cutpoints:
            edges = self._edges(p)
            edges[:, 1:-1] = edges[:, 1:-1].cumsum(axis=1)
            lower, upper = edges[:, y], edges[:, y + 1]
            return (
                log_expit(upper - eta) + log_expit(eta - lower) + np.log(-np.expm1(lower - upper))
            )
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

    def _integrated(self, p, eta, loadings, step=0.02):
        """Newton's method for the effects: of the first point, and from there of all the others."""
        z = np.zeros((1, loadings.shape[-1], 1))
        for some in (slice(1), slice(None)):
            own, columns = {name: values[some] for name, values in p.items()}, loadings[some]
            for _ in range(40):
                at = eta[some] + (columns @ z)[..., 0]
                down, here, up = (self._log_mass(own, at + h) * self.w for h in (-step, 0, step))
                bend = np.maximum(2 * here - up - down, 0) / step**2
                precision = np.eye(z.shape[1]) + columns.mT * bend[:, None] @ columns
                slope = columns.mT @ (up - down)[..., None] / (2 * step) - z
                move = np.linalg.solve(precision, np.nan_to_num(slope))
                largest = np.abs(columns @ move).max(axis=1, keepdims=True)
                if not largest.max() > 1e-4:
                    break
                z = z + move / np.maximum(largest / 1.5, 1)
        value = here.sum(axis=1) + ((slope * move - z**2).sum(axis=(1, 2))) / 2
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
