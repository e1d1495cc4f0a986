import re

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import tallies as tl
from tallies.design import build_design, distributed
from tallies.families.supports import TrialSupport


def table(tick, blank=None):
    return pd.DataFrame({"won": [tick, blank, blank, tick] * 5, "arm": list("aabb") * 5})


@pytest.mark.parametrize(
    ("tick", "fix"),
    [("Yes", "won=no"), (1, "won=0"), (True, "won=false"), ("x", "--levels no,x"), ("t", "won=f")],
)
def test_an_outcome_that_is_ticked_or_blank_is_refused(tick, fix):
    with pytest.raises(tl.InputError, match=f"its 10 blanks.*{fix}"):
        build_design("won ~ arm", table(tick), outcome=TrialSupport())


@pytest.mark.parametrize(
    "fit",
    [
        lambda: tl.fit("won ~ arm", table("Yes", ""), family="binomial", levels=["No", "Yes"]),
        lambda: tl.fit("I(won == 'Yes') ~ arm", table("Yes"), family="binomial"),
        lambda: tl.fit("won ~ arm", table(1, np.nan), family="poisson"),
        lambda: tl.fit_each("won ~ 1", table("Yes"), by="arm", family="binomial"),
        lambda: tl.fit("won ~ arm", dd.from_pandas(table(1), npartitions=2), family="binomial"),
    ],
)
@pytest.mark.parametrize("local_rows", [1, 1000])
def test_by_every_road(fit, local_rows, monkeypatch):
    monkeypatch.setattr(distributed, "LOCAL_ROWS", local_rows)
    with pytest.raises(tl.InputError, match="ticked rows alone"):
        fit()


@pytest.mark.parametrize(
    ("tick", "blank", "dtype"),
    [
        *(("Yes", blank, dtype) for blank in (None, "", " ") for dtype in ("str", "category")),
        ("Yes", None, object),
        ("1", "", "str"),
        (1, None, float),
        (True, None, object),
        (True, None, "boolean"),
    ],
)
def test_the_advice_for_pandas_works(tick, blank, dtype):
    data = table(tick, blank).astype({"won": dtype})
    with pytest.raises(tl.InputError) as refusal:
        build_design("won ~ arm", data, outcome=TrialSupport())
    exec(re.search(r" or (data.*)\. If", str(refusal.value))[1], {"data": data})
    fit = tl.fit("won ~ 1", data, family="binomial", ess=100, rng=0)
    assert (fit.observations, fit.notes) == (20, ())


@pytest.mark.parametrize("failure", [0, "no"])
def test_failures_and_blanks_are_a_rare_event(failure):
    design = build_design("won ~ arm", table(failure), outcome=TrialSupport())
    assert design.notes[0].startswith("Left out 10 rows")


def test_one_of_many_fits_may_have_only_successes():
    data = pd.DataFrame({"won": [1, 1, None, 1, 0, 0], "arm": list("aaabbb")})
    results = tl.fit_each("won ~ 1", data, by="arm", family="binomial", ess=100, rng=0)
    assert results["error"].isna().all()
