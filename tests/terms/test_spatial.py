import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import tallies as tl
from tallies.cli.program import main

NAMES = ["Alder", "Birch", "Cedar", "Damson", "Elm", "Fir", "Gorse", "Hazel"]
LINE = pd.DataFrame({"a": NAMES[:-1], "b": NAMES[1:]})
DATA = pd.DataFrame({"area": NAMES, "y": [900, 700, 500, 300, 200, 120, 80, 50]})


def prior(data, neighbours, formula="y ~ spatial(area)"):
    return tl.simulate_prior(formula, data, family="poisson", neighbours=neighbours, ess=100)


def test_an_area_without_rows_follows_its_neighbours(tmp_path):
    priors = {"share": "Beta(50, 1)"}
    options = {"family": "poisson", "neighbours": LINE, "priors": priors, "ess": 400, "rng": 0}
    tl.fit("y ~ spatial(area)", DATA.drop(1), **options).save(tmp_path / "fit")
    fit = tl.load(tmp_path / "fit")
    assert 500 < fit.predict({"area": "Birch"}).summary()["median"].item() < 900
    assert "no rows" in fit.notes[0]
    assert len(fit.plot("terms").axes[0].get_yticks()) == len(NAMES)
    with pytest.raises(tl.InputError, match="'Yew'"):
        fit.predict({"area": "Yew"})


def test_pairs_may_come_twice_and_islands_are_named():
    both = pd.concat([LINE, LINE.rename(columns={"a": "b", "b": "a"})])
    once, twice = (prior(DATA, each).design.recipe.terms[0].state for each in (LINE, both))
    assert once == twice
    assert "islands: 'Hazel'" in prior(DATA, LINE[:-1]).notes[0]


def test_slips_of_spelling_are_pointed_out():
    with pytest.raises(tl.InputError, match="'cedar' where the data have 'Cedar'"):
        prior(DATA, LINE.replace("Cedar", "cedar"))
    notes = prior(DATA, LINE.replace("Damson", "Damsen")).notes
    assert any("'Damsen' in `neighbours` is the area 'Damson'" in each for each in notes)


def test_a_map_that_cannot_be_used_is_named():
    many = np.arange(4001)
    for arguments, message in [
        ((DATA, None), "needs `neighbours`"),
        ((DATA, LINE.assign(c=1)), "3 columns"),
        ((DATA, [(1, 2)]), "No area"),
        (({"area": ["09", "10", "11"]}, [(9, 10), (10, 11)]), "'9' where the data have '09'"),
        ((DATA, LINE, "y ~ 1"), "no term reads it"),
        (({"area": many}, {"a": many[1:], "b": many[:-1]}), "the limit is 4,000"),
    ]:
        with pytest.raises(tl.InputError, match=message):
            prior(*arguments)


def test_the_command_line_keeps_the_zeros_of_codes(tmp_path):
    (tmp_path / "data.csv").write_text("area,y\n01,5\n02,9\n03,14\n")
    (tmp_path / "map.csv").write_text("a,b\n01,02\n02,03\n")
    files = str(tmp_path / "data.csv"), "--neighbours", str(tmp_path / "map.csv")
    options = "--family", "poisson", "--ess", "100"
    result = CliRunner().invoke(main, ["fit", *files, "y ~ spatial(area)", *options])
    assert "share(spatial(area))" in result.output
    assert "island" not in result.output
