"""How often `check()` raises an alarm: `python -m benchmarks.checks [--sets N] [--only WORD]`.

Data are simulated by code that shares nothing with tallies, and fitted with default priors. Where
the model is right, an alarm is false. Where it is wrong, the right statistic should name it.
"""

import argparse
from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit
from threadpoolctl import threadpool_limits

import tallies as tl
from benchmarks.harness import print_table

# Each outcome's family, and how it is drawn from a linear predictor; k narrows its extra spread.
OUTCOMES = {
    "0 or 1": ("binomial", lambda eta, k, rng: rng.binomial(1, expit(eta))),
    "binomial": ("binomial", lambda eta, k, rng: rng.binomial(12, expit(eta))),
    "beta_binomial": (
        "beta_binomial",
        lambda eta, k, rng: rng.binomial(12, rng.beta(8 * k * expit(eta), 8 * k * expit(-eta))),
    ),
    "poisson": ("poisson", lambda eta, k, rng: rng.poisson(4 * np.exp(eta))),
    "gamma_poisson": (
        "gamma_poisson",
        lambda eta, k, rng: rng.poisson(rng.gamma(1.5 * k, 4 * np.exp(eta) / (1.5 * k))),
    ),
    "gamma_poisson_linear": (
        "gamma_poisson_linear",
        lambda eta, k, rng: rng.poisson(rng.gamma(2 * k * np.exp(eta), 2 / k)),
    ),
    "ordinal": (
        "ordinal",
        lambda eta, k, rng: np.digitize(rng.logistic(eta), [-1.5, -0.5, 0.5, 2]),
    ),
}
SPREAD = ("beta_binomial", "gamma_poisson", "gamma_poisson_linear")


class Case(NamedTuple):
    """A formula's right side, the true linear predictor, and the statistic that should object."""

    terms: str
    truth: object
    rows: int = 200
    groups: int = 10
    zeros: float = 0
    narrower: float = 1  # in the arm b
    statistic: str = ""


def by_group(d, rng, sd):
    return rng.normal(0, sd, d["g"].max() + 1)[d["g"]]


def drifting(rng, size):
    """AR(1) noise with a correlation of 0.8 and an sd of 0.6."""
    return lfilter([0.36], [1, -0.8], rng.normal(size=size + 50))[50:]


RIGHT = {
    "no predictor": Case("1", lambda d, rng: 0 * d["x"]),
    "plain": Case("x + arm", lambda d, rng: d["x"] / 2 + (d["arm"] == "b") / 2),
    "5,000 rows that merge": Case("arm", lambda d, rng: (d["arm"] == "b") / 2, rows=5000),
    "20 rows": Case("x", lambda d, rng: d["x"] / 2, rows=20),
    "rare events": Case("x + arm", lambda d, rng: d["x"] / 2 - 4, rows=600),
    "a long-tailed predictor": Case("skewed + t", lambda d, rng: d["skewed"] / 5 - 1),
    "a curve, an interaction": Case("x * arm + I(x ** 2)", lambda d, rng: d["x"] - d["x"] ** 2 / 4),
    "zero inflation": Case("x", lambda d, rng: d["x"] / 2, zeros=0.25),
    "60 small groups": Case(
        "x + (1 | g)", lambda d, rng: d["x"] / 2 + by_group(d, rng, 0.7), groups=60
    ),
    "varying slopes": Case(
        "x + (1 + x | g)", lambda d, rng: by_group(d, rng, 0.5) + d["x"] * by_group(d, rng, 0.4)
    ),
}
WRONG = {
    "a curve fitted as a line": Case(
        "x", lambda d, rng: d["x"] / 2 - 0.4 * d["x"] ** 2, 400, statistic="pattern in x"
    ),
    "an interaction left out": Case(
        "x + arm", lambda d, rng: 0.8 * d["x"] * (d["arm"] == "b"), 400, statistic="pattern in arm"
    ),
    "varying slopes left out": Case(
        "x + (1 | g)", lambda d, rng: d["x"] * by_group(d, rng, 0.6), 400, statistic="pattern in g"
    ),
    "one arm with a quarter of the spread": Case(
        "arm", lambda d, rng: 0 * d["x"], 400, narrower=4, statistic="spread by arm"
    ),
    "AR(0.8) noise down the rows": Case(
        "x", lambda d, rng: drifting(rng, 400), 400, statistic="neighbouring rows"
    ),
    "the same in time, rows shuffled": Case(
        "t", lambda d, rng: drifting(rng, 400)[d["t"]], 400, statistic="neighbours in t"
    ),
}


def misfits(case, outcome, seed):
    """The statistics that object to one simulated table."""
    rng, size = np.random.default_rng(seed), case.rows
    data = {
        "x": rng.normal(size=size),
        "skewed": np.minimum(rng.lognormal(size=size), 20),
        "t": rng.permutation(size),
        "arm": rng.choice(list("abc"), size),
        "g": np.arange(size) * case.groups // size,
        "n": np.full(size, 12),
    }
    narrower = np.where(data["arm"] == "b", case.narrower, 1)
    family, draw = OUTCOMES[outcome]
    data["y"] = draw(case.truth(data, rng), narrower, rng) * (rng.random(size) >= case.zeros)
    left = "y | trials(n)" if "binomial" in outcome else "y"
    options = {"zero_inflation": "1"} if case.zeros else {}
    options |= {"levels": range(5)} if family == "ordinal" else {}
    fit = tl.fit(f"{left} ~ {case.terms}", data, family=family, ess=400, rng=seed, **options)
    table = fit.check().table
    return list(table.index[table["misfit"]])


def rows(cases, sets, alarms):
    """The share of tables with an alarm, by case and outcome. `alarms` counts them by statistic."""
    for number, (name, case) in enumerate(cases.items()):
        shares = []
        for column, outcome in enumerate(OUTCOMES):
            no_zeros, no_spread = outcome in ("0 or 1", "ordinal"), outcome not in SPREAD
            if (case.zeros and no_zeros) or (case.narrower != 1 and no_spread):
                shares.append("")
                continue
            first = (number * len(OUTCOMES) + column) * 10**6
            found = [misfits(case, outcome, first + seed) for seed in range(sets)]
            hits = sum(case.statistic in each if case.statistic else bool(each) for each in found)
            alarms.update(statistic for each in found for statistic in each)
            alarms.update({"tables": sets, "tables with an alarm": sum(map(bool, found))})
            shares.append(f"{hits / sets:.0%}")
        yield name, *shares


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=100, help="tables for each case and outcome")
    parser.add_argument("--only", default="", help="a word of a case's name, or right, or wrong")
    given = parser.parse_args()
    threadpool_limits(1)
    for title, cases in [("the model is right", RIGHT), ("the model is wrong", WRONG)]:
        chosen = {name: case for name, case in cases.items() if given.only in f"{title} {name}"}
        alarms = Counter()
        print_table([title, *OUTCOMES], rows(chosen, given.sets, alarms))
        print("", ", ".join(f"{name}: {count}" for name, count in alarms.most_common()), sep="\n")


if __name__ == "__main__":
    main()
