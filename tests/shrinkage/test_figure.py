import numpy as np
import pandas as pd

import tallies as tl


def shrunk(trials):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"n": trials, "k": rng.binomial(trials, rng.beta(4, 8, len(trials)))})
    data.index = [f"item {at}" for at in data.index]
    return tl.shrink(data, successes="k", trials="n", ess=100, rng=0)


def test_a_few_rows_are_named_from_the_highest_down():
    result = shrunk([0, 3, 10, 50, 200, 400])
    (ax,) = result.plot().axes
    table = result.table.sort_values("mean", ascending=False)
    assert [text.get_text() for text in ax.get_yticklabels()] == list(table.index)
    np.testing.assert_allclose(ax.lines[0].get_xdata(), table["raw"])
    np.testing.assert_allclose(ax.lines[1].get_xdata(), table["mean"])


def test_of_many_rows_some_of_every_size_are_drawn():
    (ax,) = shrunk(np.arange(5000) % 500).plot().axes
    sizes = ax.lines[0].get_xdata()
    assert (len(sizes), sizes.min(), sizes.max()) == (3000, 1, 499)
    assert ax.get_xlabel() == "trials (3,000 of 4,990 rows)"


def test_rows_of_one_size_are_drawn_against_their_raw_rates():
    (ax,) = shrunk(np.full(60, 20)).plot().axes
    raw, shrunken = ax.lines[1].get_data()
    assert 0 < np.polyfit(raw, shrunken, 1)[0] < 1
