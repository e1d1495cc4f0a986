"""Files that 0.1.0 wrote, for each family and model form, against what 0.1.0 made of them."""

import json
from pathlib import Path

import numpy as np
import pytest

import tallies as tl
from tallies.regression.fitting import prior_of, refit

FOLDER = Path(__file__).with_name("format_1")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_it_opens_whole_and_keeps_its_prior(name, tmp_path):
    tl.load(FOLDER / f"{name}.tallies").save(tmp_path / "again")
    fit, expected = tl.load(tmp_path / "again"), EXPECTED[name]
    summary = fit.summary()
    assert dict(fit.priors) == expected["priors"]
    assert summary["median"].tolist() == pytest.approx(expected["medians"])
    assert fit.predict().draws.mean(axis=0).ravel()[:8] == pytest.approx(expected["predictions"])
    assert fit.loo().elpd == pytest.approx(expected["elpd"], abs=1.5)
    assert len(fit.check().table)
    for draws, ends in zip(prior_of(fit).draws.values(), expected["prior_quartiles"], strict=True):
        assert [np.mean(draws < end) for end in ends] == pytest.approx([0.25, 0.75], abs=0.04)
    again = refit(fit, fit.design, fit.ess, np.random.default_rng(0)).draws
    for parameter, median in summary["median"].items():
        assert np.mean(again[parameter] < median) == pytest.approx(0.5, abs=0.17)


def test_it_can_be_reported(tmp_path):
    tl.load(FOLDER / "widened_cutpoints.tallies").report(tmp_path / "page.html")
    assert "was widened" in (tmp_path / "page.html").read_text()
