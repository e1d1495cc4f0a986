"""Whether a series moves by normal steps.

A series with a value for each row absorbs any outlier, so the outcomes' own residuals show none.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import ndtr

from tallies.answers.check.statistics import Lead, Result, strongest
from tallies.answers.presentation import in_a_row
from tallies.design import Recipe
from tallies.regression.parameters import Parameters

FEWEST_STEPS = 12  # among fewer, one step sets the sd that it is judged by
MOST_NAMED = 5


def jumps(recipe: Recipe, parameters: Parameters) -> Iterator[Result]:
    """A result for each term in time: its largest step, given the value before it, in sds.

    Each step's size is its median over the draws, which errs towards silence.
    """
    for term, draws in zip(recipe.terms, parameters.terms, strict=True):
        cells = list(term.cells() or ()) if term.role == "time" else []
        if sum(len(times) - 1 for times, _ in cells) < FEWEST_STEPS:
            continue
        times = np.concatenate([own[1:] for own, _ in cells])
        series = [draws.values[:, span] for _, span in cells]
        before, after = (np.hstack([x[:, part] for x in series]) for part in np.s_[:-1, 1:])
        slope = np.vecdot(before, after) / np.vecdot(before, before)
        steps = after - slope[:, None] * before
        sizes = np.abs(np.median(steps / steps.std(axis=1, keepdims=True), axis=0))
        chances = (2 * len(sizes) * ndtr(-sizes)).clip(max=1)
        largest = np.argsort(-sizes)[: np.clip((chances < 0.05).sum(), 1, MOST_NAMED)]
        named = pd.Index(np.unique(times[largest])).astype(str)
        sentence = (
            f"{term.name} jumps by up to {sizes.max():.1f} times its usual step, at "
            f"{in_a_row(list(named))}. A forecast expects no such times, and is too wide for the "
            "others. Add a predictor that marks them, as for holidays."
        )
        lead = Lead(float(chances.min()), sentence)
        yield from strongest(f"jumps in {term.name}", "jumps in a series", [lead])
