import runpy
from pathlib import Path

import numpy as np
import pytest

import tallies as tl

SCRIPT = Path(__file__).parents[2] / "examples" / "simulate_datasets.py"


def test_admissions_add_up_to_the_published_totals():
    totals = tl.dataset("admissions").groupby("gender")[["admit", "applications"]].sum()
    assert totals.loc["male"].tolist() == [1198, 2691]
    assert totals.loc["female"].tolist() == [557, 1835]


def test_ratings_carry_their_order():
    rating = tl.dataset("survey")["rating"]
    assert rating.cat.ordered
    assert rating.cat.categories.tolist() == ["poor", "fair", "good", "excellent"]
    assert rating.notna().all()


@pytest.mark.parametrize("name", ["visits", "survey"])
def test_simulated_tables_come_from_their_script(name):
    simulated = runpy.run_path(SCRIPT)[name](np.random.default_rng(1))
    assert tl.dataset(name).to_dict("list") == simulated.to_dict("list")


def test_a_misspelt_name_gets_the_nearest():
    with pytest.raises(tl.InputError, match="Did you mean 'survey'"):
        tl.dataset("surveys")
