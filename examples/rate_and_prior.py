"""Draw the figures of "A rate and its prior": `python examples/rate_and_prior.py [FOLDER]`."""

import sys
from pathlib import Path

import tallies as tl
from tallies.plots.style import new_figure, title

SHAPES = {
    "Equal shapes: larger is surer": [(1, 1), (5, 5), (10, 10)],
    "A larger a leans towards 1": [(2, 1), (5, 1), (10, 1)],
    "A larger b leans towards 0": [(1, 2), (1, 5), (1, 10)],
    "The same sum, shared differently": [(2, 8), (4, 6), (6, 4), (8, 2)],
    "Shapes below 1 favour the ends": [(0.1, 0.1)],
}


def overlay(betas, ax):
    tl.plot_distributions({repr(beta): beta for beta in betas}, ax=ax)


def beta_shapes():
    figure, panels = new_figure(2, 3, size=(10.5, 6))
    for ax, (caption, shapes) in zip(panels, SHAPES.items(), strict=False):
        overlay([tl.Beta(a, b) for a, b in shapes], ax)
        title(ax, caption)
    panels[-1].remove()
    return figure


def likelihood():
    return tl.plot_likelihood(successes=12, trials=18)


def two_updates():
    figure, panels = new_figure(1, 2, size=(10.5, 3.6), sharey=True)
    for ax, prior in zip(panels, [tl.Beta(1, 1), tl.Beta(5, 5)], strict=True):
        result = tl.update(prior, successes=12, trials=18)
        result.plot(ax=ax)
        title(ax, f"{prior!r} becomes {result.posterior!r}")
    panels[0].set_ylim(top=4.6)
    return figure


def from_a_mode():
    figure, (left, right) = new_figure(1, 2, size=(10.5, 3.6))
    overlay([tl.Beta(mode=0.25, concentration=each) for each in (10, 20)], left)
    title(left, "Mode 0.25\nwith concentrations 10 and 20")
    tl.Beta.elicit(0.05, 0.45, mode=0.25).plot(ax=right)
    return figure


def not_conjugate():
    def tent(p):
        return max(0, 0.3 - abs(p - 0.4))

    return tl.update(tent, successes=12, trials=18).plot()


def main(folder):
    for draw in [beta_shapes, likelihood, two_updates, from_a_mode, not_conjugate]:
        draw().savefig(folder / f"rate-{draw.__name__.replace('_', '-')}.png", dpi=90)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "docs" / "figures")
