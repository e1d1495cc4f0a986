"""The first files of format 2, against what the code that wrote them made of them."""

import json
from pathlib import Path

import numpy as np
import pytest

import tallies as tl
from tallies.io.archive import read_archive, write_archive
from tallies.regression.fitting import prior_of

FOLDER = Path(__file__).with_name("format_2")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
NEW = EXPECTED.pop("new")


@pytest.mark.parametrize("name", EXPECTED)
def test_it_opens_whole(name, tmp_path):
    tl.load(FOLDER / f"{name}.tallies").save(tmp_path / "again")
    fit, expected = tl.load(tmp_path / "again"), EXPECTED[name]
    assert dict(fit.priors) == expected["priors"]
    assert fit.summary()["median"].to_dict() == pytest.approx(expected["medians"])
    assert fit.predict().draws.mean(axis=0).ravel()[:8] == pytest.approx(expected["predictions"])
    assert fit.loo().elpd == pytest.approx(expected["elpd"], abs=1.5)
    assert len(fit.check().table)
    new = fit.predict(NEW, rng=0).draws  # a new group and a future time are drawn afresh
    for share, end in zip([0.25, 0.75], expected["new_quartiles"], strict=True):
        assert np.mean(new < end, axis=0) == pytest.approx(share, abs=0.08)


def test_varying_levels_keep_the_prior_that_they_were_saved_under(tmp_path):
    """Before `levels_alike`, each contrast with the reference level had an sd of its own."""
    data = {"a": list("pqr") * 4, "g": np.arange(12) // 3}
    tl.simulate_prior("y ~ (1 + a | g)", data, family="poisson", rng=0).save(tmp_path / "new")
    manifest, arrays = read_archive(tmp_path / "new")
    del manifest["top_prior"]["levels_alike"]
    write_archive(tmp_path / "old", manifest, arrays)

    def likeness(name):
        draws = prior_of(tl.load(tmp_path / name)).draws
        return np.corrcoef(*(np.log(draws[f"sd(a[T.{x}]|g)"]).ravel() for x in "qr"))[0, 1]

    assert abs(likeness("old")) < 0.06
    assert likeness("new") > 0.8
