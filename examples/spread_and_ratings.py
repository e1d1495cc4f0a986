"""Draw the figures of the tutorial on spread: `python examples/spread_and_ratings.py [FOLDER]`."""

import sys
from itertools import product
from pathlib import Path

import numpy as np

import tallies as tl
from tallies.plots.ratings import draw_cutpoints
from tallies.plots.style import PALETTE, new_figure, title

SEVEN_EQUAL = tl.OrderedLogit.from_probabilities([1 / 7] * 7)


def against_the_limit(spread_out, name, limit, ax):
    """Overlay distributions, and the one that they tend to as a dashed black line."""
    tl.plot_distributions({**spread_out, name: limit}, ax=ax)
    for line in (ax.lines[-1], ax.get_legend().get_lines()[-1]):
        line.set(color="black", linestyle="dashed", marker="")


def beta_binomial():
    figure, panels = new_figure(2, 2, size=(10.5, 7))
    for ax, (trials, p) in zip(panels, product([20, 200], [0.2, 0.6]), strict=True):
        spread_out = {
            f"concentration {each}": tl.BetaBinomial(trials, p=p, concentration=each)
            for each in (3, 10, 50, 200, 1000)
        }
        against_the_limit(spread_out, "binomial", tl.Binomial(trials, p), ax)
        ax.set_xlabel("successes")
        title(ax, f"{trials} trials, p = {p}")
    return figure


def gamma_poisson():
    figure, panels = new_figure(1, 2, size=(10.5, 3.8))
    for ax, mean in zip(panels, [2, 20], strict=True):
        spread_out = {
            f"scale {each}": tl.GammaPoisson(mean, scale=each) for each in (5, 2, 1, 0.1, 0.001)
        }
        against_the_limit(spread_out, "Poisson", tl.Poisson(mean), ax)
        ax.set_xlabel("events")
        title(ax, f"Mean {mean}")
    return figure


def logistic_curve():
    figure, (ax,) = new_figure(size=(6.8, 3.4))
    logistic, log_odds, cutpoints = (
        tl.Logistic(0, 1),
        np.linspace(-5, 5, 201),
        SEVEN_EQUAL.cutpoints,
    )
    ax.plot(log_odds, logistic.cdf(log_odds), color=PALETTE[0], linewidth=2)
    ax.vlines(cutpoints, 0, logistic.cdf(cutpoints), color=PALETTE[1], linewidth=1)
    ax.hlines(logistic.cdf(cutpoints), -5, cutpoints, color=PALETTE[1], linewidth=1)
    ax.set_yticks(np.arange(8) / 7, ["0", *(f"{k}/7" for k in range(1, 7)), "1"])
    ax.set(
        xlabel="log odds", ylabel="probability of this level or lower", xlim=(-5, 5), ylim=(0, 1)
    )
    title(ax, "The logistic curve, and the cutpoints of seven equally likely levels")
    return figure


def seven_levels():
    figure, panels = new_figure(3, 2, size=(9.6, 7), width_ratios=[3, 2])
    for left, right, eta in zip(panels[::2], panels[1::2], [1, 0, -2], strict=True):
        rating = tl.OrderedLogit(SEVEN_EQUAL.cutpoints, eta)
        draw_cutpoints(left, rating, -7, 7)
        rating.plot(ax=right)
        right.set_ylim(top=0.62)
    return figure


def main(folder):
    for draw in [beta_binomial, gamma_poisson, logistic_curve, seven_levels]:
        draw().savefig(folder / f"spread-{draw.__name__.replace('_', '-')}.png", dpi=90)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "docs" / "figures")
