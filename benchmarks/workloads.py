"""The models that the fit benchmarks run.

Most are simulated with the size and design of a well-known data set, so that nothing has to be
downloaded. Given a folder of CSV files of the real ones, those are used in their place.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

import tallies as tl


class Workload(NamedTuple):
    family: str
    left: str
    fixed: str
    groups: tuple[str, ...]
    simulate: Callable

    @property
    def right(self):
        return " + ".join([self.fixed, *(f"(1 | {group})" for group in self.groups)])

    @property
    def formula(self):
        return f"{self.left} ~ {self.right}"


def outcome(family, eta, rng, trials=20, cutpoints=(-1.5, -0.3, 0.6, 1.7), spread=1.5):
    if family.startswith("ordinal") or family == "categorical":
        return 1 + np.searchsorted(cutpoints, rng.logistic(eta))
    if family == "binomial":
        return rng.binomial(trials, expit(eta))
    if family == "beta_binomial":
        return rng.binomial(trials, rng.beta(8 * expit(eta), 8 * expit(-eta)))
    if family == "poisson":
        return rng.poisson(np.exp(eta))
    shape = spread if family == "gamma_poisson" else np.exp(eta) / spread
    return rng.poisson(rng.gamma(shape, np.exp(eta) / shape))


def labelled(rng, rows, sds, **levels):
    """Balanced factors in random order, and the sum of their effects."""
    data, eta = pd.DataFrame(index=range(rows)), np.zeros(rows)
    for (name, count), sd in zip(levels.items(), sds, strict=True):
        codes = rng.permutation(np.arange(rows) % count)
        data[name] = [f"{name}{code}" for code in codes]
        eta += rng.normal(0, sd, count)[codes]
    return data, eta


def quine(rng):
    data, eta = labelled(rng, 146, [0.25] * 4, Eth=2, Sex=2, Age=4, Lrn=2)
    return data.assign(Days=outcome("gamma_poisson", 2.7 + eta, rng, spread=1.25))


def trolley(rng):
    kind, intention = rng.integers(3, size=9930), rng.integers(2, size=9930)
    action, contact = 1 * (kind == 1), 1 * (kind == 2)
    eta = -0.5 * action - 0.3 * contact - intention * (0.3 + 0.4 * action + 1.2 * contact)
    response = outcome("ordinal", eta, rng, cutpoints=(-2.6, -1.9, -1.3, -0.3, 0.4, 1.3))
    return pd.DataFrame(
        {"response": response, "action": action, "intention": intention, "contact": contact}
    )


def cbpp(rng):
    data, eta = labelled(rng, 56, [0.6, 0.7], period=4, herd=15)
    size = rng.integers(2, 30, 56)
    return data.assign(size=size, incidence=outcome("binomial", eta - 2.2, rng, size))


def wine(rng):
    data, eta = labelled(rng, 72, [1.5, 1, 1.2], temp=2, contact=2, judge=9)
    return data.assign(
        rating=outcome("ordinal", eta - eta.mean(), rng, cutpoints=(-4, -1, 1.6, 3.5))
    )


def salamanders(rng):
    data, eta = labelled(rng, 644, [0.7, 0.5], spp=7, site=23)
    mined = data["site"].str[4:].astype(int) % 2
    count = outcome("gamma_poisson", 0.6 + eta - 2 * mined, rng, spread=1)
    return data.assign(mined=np.where(mined, "yes", "no"), count=count)


def nested(rng):
    data, eta = labelled(rng, 900, [0.5], room=300)
    school = data["room"].str[4:].astype(int) // 5
    eta += rng.normal(0, 0.7, 60)[school]
    x = rng.normal(size=900)
    return data.assign(
        school=school.astype(str), x=x, y=outcome("poisson", 0.5 + eta + 0.3 * x, rng)
    )


def litters(rng):
    data, eta = labelled(rng, 400, [0.4, 0.6], diet=3, lab=20)
    n, x = rng.integers(4, 18, 400), rng.normal(size=400)
    return data.assign(n=n, x=x, y=outcome("beta_binomial", eta - 1 + 0.4 * x, rng, n))


def insteval(rng, times=1):
    rows, students, lecturers = 73_421 * times, 2972 * times, 1128 * times
    s = rng.integers(students, size=rows)
    d = rng.choice(lecturers, rows, p=rng.dirichlet(np.ones(lecturers)))
    service = rng.integers(2, size=rows)
    eta = rng.normal(0, 0.5, students)[s] + rng.normal(0, 0.8, lecturers)[d] - 0.1 * service
    return pd.DataFrame({"y": outcome("ordinal", eta, rng), "s": s, "d": d, "service": service})


def continuous(family, rows, width):
    """A workload of independent normal predictors."""

    def simulate(rng):
        x = rng.normal(size=(width, rows))
        eta = 0.5 + rng.normal(0, 0.6 / np.sqrt(width), width) @ x
        data = pd.DataFrame({f"x{i}": column for i, column in enumerate(x)})
        trials = 20 if family == "beta_binomial" else 1
        return data.assign(n=trials, y=outcome(family, eta, rng, trials))

    left = "y | trials(n)" if family == "beta_binomial" else "y"
    return Workload(family, left, " + ".join(f"x{i}" for i in range(width)), (), simulate)


WORKLOADS = {
    "ucbadmit": Workload(
        "beta_binomial",
        "admit | trials(applications)",
        "gender",
        (),
        lambda _: tl.dataset("admissions"),
    ),
    "quine": Workload("gamma_poisson", "Days", "Eth + Sex + Age + Lrn", (), quine),
    "trolley": Workload(
        "ordinal",
        "response",
        "action + intention + contact + action:intention + contact:intention",
        (),
        trolley,
    ),
    "20,000 x 10": continuous("gamma_poisson", 20_000, 10),
    "cbpp": Workload("binomial", "incidence | trials(size)", "C(period)", ("herd",), cbpp),
    "wine": Workload("ordinal", "rating", "temp + contact", ("judge",), wine),
    "salamanders": Workload("gamma_poisson", "count", "spp + mined", ("site",), salamanders),
    "nested": Workload("poisson", "y", "x", ("school", "room"), nested),
    "litters": Workload("beta_binomial", "y | trials(n)", "diet + x", ("lab",), litters),
}
INSTEVAL = Workload("ordinal", "y", "service", ("s", "d"), insteval)


def table(name, workload, folder=None):
    path = Path(folder or "", f"{name}.csv")
    if folder and path.exists():
        return pd.read_csv(path)
    return workload.simulate(np.random.default_rng(0))
