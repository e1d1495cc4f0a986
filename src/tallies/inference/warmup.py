"""Tuning the step, the whitening and the path length, before any draw is kept."""

import math

import numpy as np

from tallies.arrays import Floats
from tallies.inference.chains import DIVERGENT_ERROR, QUARTER_TURN, Chains
from tallies.inference.whitening import Whitening, beyond_noise

# The step aims at this mean squared energy error, which gives an acceptance of about 0.85.
# Errors are capped, so that a few rejections at a wall cannot drive the step towards zero, but a
# divergence counts in full: one in a hundred uses up the whole allowance.
SQUARED_ERROR = 0.2
ERROR_CAP = 2.0
SINGLE_STEP = 10  # times the squared error that several foretell, as it has no short end steps
MAX_ANGLE = 16 * QUARTER_TURN


class Window:
    """A run of iterations under fixed settings, and what it shows of the whitened posterior."""

    def __init__(self, chains: Chains, iterations: int) -> None:
        dense = len(chains.whitening.factor)
        self.errors = np.empty((iterations, chains.count))
        self.leading = np.empty((iterations, chains.count, dense))
        sums = np.zeros((4, chains.count, len(chains.whitening.scales)))
        for iteration in range(iterations):
            self.errors[iteration] = chains.advance()
            position, _, force = chains.state
            self.leading[iteration] = position[:, :dense]
            if sums.size:
                local = position[:, dense:]
                gradient = force[:, dense:] - local
                sums += (local, local**2, gradient, gradient**2)
        self.moments = sums.mean(axis=1) / iterations

    def correlation(self) -> float:
        """The largest lag-one autocorrelation among the leading coordinates."""
        jumps = np.square(np.diff(self.leading, axis=0)).mean(axis=(0, 1))
        return float(1 - np.min(jumps / (2 * self.leading.var(axis=(0, 1)) + 1e-300)))

    def stretch(self) -> float:
        """How much longer paths must be to give the slowest coordinate a quarter turn.

        An accepted move that turns a coordinate by an angle keeps its cosine as correlation.
        """
        accepted = np.exp(-np.maximum(self.errors, 0)).mean()
        cosine = 1 - (1 - self.correlation()) / max(accepted, 0.5)
        return QUARTER_TURN / math.acos(min(max(cosine, 0), 0.99))

    def whitening(self, current: Whitening) -> Whitening:
        """The whitening, corrected where these draws clearly show it to be off."""
        draws = self.leading.reshape(self.errors.size, -1)
        correlation = min(max(self.correlation(), 0), 0.9)
        noise = np.sqrt((1 + correlation) / (1 - correlation) / len(draws))
        mean = draws.mean(axis=0)
        covariance = (draws - mean).T @ (draws - mean) / len(draws)
        sd = np.sqrt(covariance.diagonal()).clip(0.05)
        correlations = beyond_noise(covariance / sd / sd[:, None], noise)
        np.fill_diagonal(correlations, 1)
        values, vectors = np.linalg.eigh(correlations)
        root = (vectors * np.sqrt(values.clip(0.01))) @ vectors.T
        # Slow chains understate a spread, so one that looks too wide is believed more readily.
        log_sd = np.where(
            sd > 1, beyond_noise(np.log(sd), len(draws) ** -0.5), beyond_noise(np.log(sd), noise)
        )
        factor = np.exp(log_sd)[:, None] * root

        # Sampling noise in thousands of local coordinates would add up. Matching the gradients
        # as well cancels it, exactly so for a normal (Seyboldt, Carlson and Carpenter's nutpie).
        local, local_square, gradient, gradient_square = self.moments
        variance = np.sqrt(
            (local_square - local**2 + 0.01) / (gradient_square - gradient**2 + 0.01)
        )
        centre = np.concatenate([beyond_noise(mean, noise), local + variance * gradient])
        return Whitening(
            current.points(centre[None])[0],
            current.factor @ factor,
            current.scales * np.sqrt(variance),
        )


def warm_up(chains: Chains, effort: int, max_step: float) -> int:
    """Tune the chains, with windows `effort` times their usual length. Returns the iterations."""
    spent = 0

    def run(iterations: int, transitions: int = 0) -> Window:
        nonlocal spent
        window = Window(chains, effort * max(iterations, transitions // chains.count))
        spent += len(window.errors)
        stuck = window.errors.min(axis=0) > ERROR_CAP
        if stuck.any():
            chains.restart(stuck)
        _tune_step(chains, window.errors, max_step)
        return window

    for _ in range(8):
        before = chains.step
        run(2)
        if chains.step > 0.6 * before:
            break
    run(3, 24)
    chains.rewhiten(run(5, 64).whitening(chains.whitening))
    for _ in range(6):
        window, before_whitening = run(7, 96), chains.whitening
        chains.rewhiten(window.whitening(before_whitening))
        if window.leading.std(axis=(0, 1)).max() > 1.6:
            continue  # the scale was far off, which by itself explains slow mixing
        # A slight stretch is taken only as far as it needs no further step.
        stretch, spare = window.stretch(), chains.steps * chains.step / chains.angle
        lengthen(chains, min(stretch, 2 if stretch > 1.15 else max(spare, 1)))
        if stretch < 1.8 or chains.angle == MAX_ANGLE:
            break
    run(3, 48)
    return spent


def lengthen(chains: Chains, factor: float) -> None:
    chains.angle = min(factor * chains.angle, MAX_ANGLE)


def _tune_step(chains: Chains, errors: Floats, max_step: float) -> None:
    """Squared energy errors grow as the fourth power of the step."""
    squared = np.square(np.minimum(np.abs(errors), ERROR_CAP)).mean()
    squared += 100 * SQUARED_ERROR * np.mean(errors > DIVERGENT_ERROR)
    change = min((SQUARED_ERROR / (squared + 1e-12)) ** 0.25, 2)
    if chains.steps > 1 and squared * chains.steps**4 * SINGLE_STEP > SQUARED_ERROR:
        max_step = min(max_step, 0.99 * chains.angle)
    chains.step = min(change * chains.angle / chains.steps, max_step)
