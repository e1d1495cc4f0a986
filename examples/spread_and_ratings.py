"""Draw the figures of the tutorial on spread: `python examples/spread_and_ratings.py [FOLDER]`."""

import sys
from itertools import product
from pathlib import Path

import tallies as tl
from tallies.plots.style import new_figure, title

SEVEN_EQUAL = tl.OrderedLogit.from_probabilities([1 / 7] * 7)


def beta_binomial():
    figure, panels = new_figure(2, 2, size=(10.5, 7))
    for ax, (trials, p) in zip(panels, product([20, 200], [0.2, 0.6]), strict=True):
        spread_out = {
            f"concentration {each}": tl.BetaBinomial(trials, p=p, concentration=each)
            for each in (3, 10, 50, 200, 1000)
        }
        binomial = {"binomial": tl.Binomial(trials, p)}
        tl.plot_distributions(spread_out, ax, reference=binomial, xlabel="successes")
        title(ax, f"{trials} trials, p = {p}")
    return figure


def gamma_poisson():
    figure, panels = new_figure(1, 2, size=(10.5, 3.8))
    for ax, mean in zip(panels, [2, 20], strict=True):
        spread_out = {
            f"scale {each}": tl.GammaPoisson(mean, scale=each) for each in (5, 2, 1, 0.1, 0.001)
        }
        poisson = {"Poisson": tl.Poisson(mean)}
        tl.plot_distributions(spread_out, ax, reference=poisson, xlabel="events")
        title(ax, f"Mean {mean}")
    return figure


def logistic_curve():
    return SEVEN_EQUAL.plot(cumulative=True)


def seven_levels():
    return tl.OrderedLogit(SEVEN_EQUAL.cutpoints, eta=[1, 0, -2]).plot()


def main(folder):
    for draw in [beta_binomial, gamma_poisson, logistic_curve, seven_levels]:
        draw().savefig(folder / f"spread-{draw.__name__.replace('_', '-')}.png", dpi=90)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "docs" / "figures")
