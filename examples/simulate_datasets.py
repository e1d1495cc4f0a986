"""Simulate the example tables `visits` and `survey`.

Run as `python examples/simulate_datasets.py FOLDER`. The package's copies are in
src/tallies/datasets.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd


def visits(rng, sites=20, periods=10):
    """Gamma-Poisson counts with shape 6. A promotion multiplies the daily rate by 1.35."""
    rows = sites * periods
    site = np.repeat(np.arange(sites), periods)
    seasons = pd.Series({"spring": 0.0, "summer": 0.4, "autumn": -0.1, "winter": -0.5})
    season = rng.choice(seasons.index, rows)
    promotion = rng.random(rows) < 0.4
    days = rng.integers(3, 15, rows)
    log_rate = (
        np.log(2.5)
        + seasons[season].to_numpy()
        + np.log(1.35) * promotion
        + rng.normal(0, 0.4, sites)[site]
    )
    return pd.DataFrame(
        {
            "site": [f"site{number + 1:02}" for number in site],
            "season": season,
            "promotion": np.where(promotion, "yes", "no"),
            "days": days,
            "visits": rng.poisson(days * np.exp(log_rate) * rng.gamma(6, 1 / 6, rows)),
        }
    )


def survey(rng, stores=12, rows=400):
    """Ordered-logit ratings. Dearer plans and older customers go with higher ratings."""
    plans = pd.Series({"basic": 0.0, "plus": 0.5, "premium": 1.2})
    plan = rng.choice(plans.index, rows, p=[0.45, 0.35, 0.2])
    age = rng.integers(18, 76, rows)
    store = rng.integers(stores, size=rows)
    eta = plans[plan].to_numpy() + 0.02 * (age - 45) + rng.normal(0, 0.6, stores)[store]
    level = np.searchsorted([-1.5, 0.0, 1.8], eta + rng.logistic(size=rows))
    return pd.DataFrame(
        {
            "rating": np.array(["poor", "fair", "good", "excellent"])[level],
            "plan": plan,
            "age": age,
            "store": [f"store{number + 1:02}" for number in store],
        }
    )


if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
    for simulate in (visits, survey):
        table = simulate(np.random.default_rng(1))
        table.to_csv(folder / f"{simulate.__name__}.csv", index=False, lineterminator="\n")
