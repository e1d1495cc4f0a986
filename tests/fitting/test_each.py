import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import tallies as tl


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    gene, x = np.tile([10, 2, 7], 60), rng.normal(size=180)
    return pd.DataFrame({"gene": gene, "x": x, "y": rng.poisson(np.exp(1 + gene / 10 * x))})


def each(data, formula="y ~ x", **options):
    return tl.fit_each(formula, data, **{"by": "gene", "family": "poisson", "rng": 0} | options)


def test_one_tidy_table_that_agrees_with_single_fits(data):
    table = each(data, mass=0.5)
    assert table.gene.tolist() == [2, 2, 7, 7, 10, 10]
    assert table.error.isna().all()
    for gene, found in table.set_index("parameter").groupby("gene"):
        expected = tl.fit("y ~ x", data[data.gene == gene], family="poisson", rng=1).summary(0.5)
        bounds = ["median", "lower", "upper"]
        assert_allclose((found[bounds] - expected[bounds]).div(expected.sd, axis=0), 0, atol=0.2)


def test_results_depend_on_neither_the_executor_nor_other_groups(data):
    table = each(data)
    with ThreadPoolExecutor(3) as executor:
        assert table.equals(each(pl.from_pandas(data), executor=executor))
    assert table[2:].reset_index(drop=True).equals(each(data[data.gene != 2]))
    assert not table.equals(each(data, rng=1))


def test_groups_with_the_same_data_get_different_draws():
    table = each({"gene": list("ab"), "y": 3}, "y ~ 1")
    assert table["median"][0] != table["median"][1]


def test_a_failed_group_loses_no_other(data):
    broken = data.astype(float)
    broken.loc[5, "y"], broken.loc[[0, 3], "gene"] = -1, np.nan
    table = each(broken)
    assert table.error.notna().tolist() == [False, False, True, False, False, True]
    assert "row 5" in table.error[2]
    assert "2 rows with no 'gene'" in table.error[5]


def test_ratings_share_their_levels_and_a_changed_reference_is_noted():
    data = {"s": list("uuvvww"), "t": 1, "y": [1, 2, 2, 3, 1, 3], "a": list("pqpqqr")}
    table = each(data, "y ~ a", by=["s", "t"], family="ordinal", ess=100)
    assert (table.parameter == "cutpoint[2|3]").sum() == 3
    assert set(table.s[table.notes.str.contains("reference level of 'a' is 'q'")]) == {"w"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "gen"}, "Did you mean 'gene'"),
        ({"by": []}, "distinct columns"),
        ({"family": "poison"}, "poisson"),
        ({"priors": {"z": "Normal(0, 1)"}}, "'z'"),
        ({"executor": 4}, "concurrent.futures"),
        ({"mass": 95}, "mass"),
    ],
)
def test_a_fault_common_to_all_is_raised(data, options, message):
    with pytest.raises(tl.InputError, match=message):
        each(data, **options)


def test_a_stray_word_is_not_left_to_turn_numbers_into_labels():
    with pytest.raises(tl.InputError, match="'oops' in row 5"):
        each({"gene": list("aaabbb"), "y": 1, "x": [1, 2, 3, 1, 2, "oops"]})


def test_local_processes_need_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import os, loky, tallies as tl\n"
        "from tallies.parallel import processes\n"
        "print('started')\n"
        "data = {'g': list('abcd'), 'y': [1, 5, 2, 9]}\n"
        "here = tl.fit_each('y ~ 1', data, by='g', family='poisson', rng=0)\n"
        "processes.TRIAL_SECONDS = processes.START_SECONDS = -1\n"
        "loky.cpu_count = lambda: 2\n"
        "print(len(set(processes.run_all(lambda _: os.getpid(), range(3), None))) > 1)\n"
        "print(here.equals(tl.fit_each('y ~ 1', data, by='g', family='poisson', rng=0)))\n"
    )
    result = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert result.stdout.split() == ["started", "True", "True"]
