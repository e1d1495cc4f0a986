"""Draws the figures of docs/terms.md: `python examples/curves_and_forecasts.py docs/figures`."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import tallies as tl


def main(folder):
    rng = np.random.default_rng(1)
    trips = pd.DataFrame({"heat": rng.uniform(0, 35, 400), "wind": rng.integers(1, 6, 400)})
    comfort = 3 - ((trips.heat - 22) / 16) ** 2 - 0.5 * (trips.wind > 3)
    trips["riders"] = rng.poisson(np.exp(comfort))
    fit = tl.fit("riders ~ s(heat) + mo(wind)", trips, family="poisson", rng=1)
    fit.plot("terms").savefig(folder / "terms-shapes.png", dpi=100)

    days = pd.date_range("2024-01-01", periods=180)
    noise = rng.normal(0, 0.15, 180)
    for day in range(1, 180):
        noise[day] += 0.8 * noise[day - 1]
    busy = 3 + np.arange(180) / 400 - 0.4 * (days.day_of_week > 4)
    calls = pd.DataFrame({"day": days, "calls": rng.poisson(np.exp(busy + noise))})
    fit = tl.fit("calls ~ years(day) + weekday(day) + ar1(day)", calls, family="poisson", rng=1)
    fit.plot("forecast", steps=30).savefig(folder / "terms-forecast.png", dpi=100)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
