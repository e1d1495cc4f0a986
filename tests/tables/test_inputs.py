import datetime
import sys
from decimal import Decimal
from types import ModuleType

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from tallies.design import Table, build_design
from tallies.errors import InputError
from tallies.families.supports import CountSupport, RatingSupport

COLUMNS = {
    "y": [1, 0, 3, None, 2, 5, 1],
    "x": [0.5, None, 1.5, 2.0, 3.0, 1.0, 4.0],
    "a": ["v", "u", "v ", "u", None, "u", "w"],
    "flag": [True, False, None, True, False, False, True],
    "g": [10, 2, 2, 10, 2, 2, 10],
    "unused": [None] * 7,
}
TABLES = {
    "pandas": pd.DataFrame,
    "objects": lambda data: pd.DataFrame(data, dtype=object),
    "nullable": lambda data: pd.DataFrame(data).convert_dtypes(),
    "pandas on arrow": lambda data: pd.DataFrame(data).convert_dtypes(dtype_backend="pyarrow"),
    "other types": lambda data: pd.DataFrame(data).astype({"x": "f2", "g": "f4", "a": "category"}),
    "polars": pl.DataFrame,
    "lazy polars": pl.LazyFrame,
    "polars categories": lambda data: pl.DataFrame(data).cast({"a": pl.Categorical}),
    "arrow": pa.table,
    "arrow dictionary": lambda data: pa.table(
        {**data, "a": pa.array(data["a"]).dictionary_encode()}
    ),
    "series": lambda data: pl.DataFrame(data).to_dict(),
    "decimals": lambda data: {**data, "x": [x and Decimal(x) for x in data["x"]]},
}


@pytest.mark.parametrize("copies", [1, 200])
@pytest.mark.parametrize("kind", TABLES)
def test_every_kind_of_table_gives_the_same_design(kind, copies):
    data = {name: values * copies for name, values in COLUMNS.items()}
    formula = "y ~ x + a + flag + (1 | g)"
    design = build_design(formula, TABLES[kind](data), outcome=CountSupport())
    expected = build_design(formula, data, outcome=CountSupport())
    assert design.recipe.columns["mean"].names == ("Intercept", "x", "a[T.v]", "a[T.w]", "flag")
    assert design.recipe.groups[0].labels == ("2", "10")
    assert design.position[:7].tolist() == [0, -1, -1, -1, -1, 2, 1]
    assert design.notes == (
        f"Left out {4 * copies} rows with a missing value in 'y', 'x', 'a', 'flag'.",
    )
    assert_array_equal(design.rows.matrix(), expected.rows.matrix())


@pytest.mark.parametrize(
    "column",
    [
        pd.Categorical(["mid", "low", "mid"], ["low", "mid", "high"], ordered=True),
        pl.Series(["mid", "low", "mid"], dtype=pl.Enum(["low", "mid", "high"])),
        pa.chunked_array(
            [pa.DictionaryArray.from_arrays([1, 0, 1], ["low", "mid", "high"], ordered=True)]
        ),
    ],
)
def test_ordered_categories_carry_their_order(column):
    assert build_design("y ~ 1", {"y": column}, outcome=RatingSupport()).recipe.levels == (
        "low",
        "mid",
        "high",
    )
    design = build_design("y ~ a", {"y": [1, 2, 3], "a": column}, outcome=CountSupport())
    assert design.recipe.columns["mean"].names == ("Intercept", "a[T.mid]")


@pytest.mark.parametrize("kind", [dict, pd.DataFrame, pl.DataFrame])
def test_large_ids_stay_apart(kind):
    data = kind({"g": [2**60, 2**60 + 1], "y": [1, 2]})
    labels = build_design("y ~ (1 | g)", data, outcome=CountSupport()).recipe.groups[0].labels
    assert labels == (str(2**60), str(2**60 + 1))


@pytest.mark.parametrize("rows", [5, 200_000])
def test_later_edits_do_not_reach_the_table(rows):
    frame, arrays = pd.DataFrame({"x": np.ones(rows)}), {"x": np.ones(rows)}
    tables = [Table.read(data, ["x"]) for data in (frame, arrays)]
    frame.loc[0, "x"] = arrays["x"][0] = 9
    assert [table.numbers("x")[0] for table in tables] == [1, 1]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("file.csv", "read_table"),
        ({"y": [1, 2], "X": [1, 2]}, "Did you mean 'X'"),
        ({"y": [1, 2], "x": [1]}, "1 values"),
        ({"y": [1, 2], "x": np.ones((2, 2))}, "one dimension"),
        ({"y": [1, 2], "x": iter([1, 2])}, "must be a list"),
        ({"y": [1, 2], "x": [[1], [2]]}, "one number or one label"),
        ({"y": pd.Series([1, 2]), "x": pd.Series([1, 2], [1, 0])}, "different indexes"),
        (pd.DataFrame([[1, 2, 3]], columns=["y", "x", "x"]), "2 columns are called 'x'"),
        ({"y": [], "x": []}, "no rows"),
        ({"y": [1, 2], "x": [None, None]}, "no rows.*missing value in 'x'"),
        ({"y": [1, 2], "x": pd.to_datetime(["2020-01-01", "2020-01-02"])}, "dates"),
        (pl.DataFrame({"y": [1], "x": [datetime.date(2020, 1, 1)]}), "dates"),
    ],
)
def test_a_bad_table_says_what_is_wrong(data, message):
    with pytest.raises(InputError, match=message):
        build_design("y ~ x", data, outcome=CountSupport())


BANDS = pd.DataFrame({"x": pd.cut([1, 15, np.nan, 3], [0, 5, 10, 20])})
SIZES = pl.Series("x", ["low", "high", None, "low"], pl.Enum(["low", "middle", "high"])).to_frame()


@pytest.mark.parametrize(
    ("made", "source"),
    [
        (pa.table(SIZES), SIZES),
        (pa.concat_tables([pa.table(SIZES[:1]), pa.table(SIZES[1:])]), SIZES),
        (pa.table(SIZES.cast(pl.Categorical)), SIZES.cast(pl.String)),
        (pa.Table.from_pandas(BANDS), BANDS),
        (pa.Table.from_pandas(BANDS).to_pandas(types_mapper=pd.ArrowDtype), BANDS),
        (pl.DataFrame({"x": [1, None, 2**100]}, {"x": pl.Int128}), {"x": [1, None, 2.0**100]}),
        (pl.DataFrame({"x": [1, 2]}, {"x": pl.Int128}), {"x": [1, 2]}),
    ],
)
def test_a_column_is_the_same_whichever_library_holds_it(made, source):
    found, expected = (Table.read(each, ["x"]).columns["x"] for each in (made, source))
    assert (found.kind, found.labels) == (expected.kind, expected.labels)
    assert found.to_list() == expected.to_list()


def test_a_table_is_read_while_another_thread_imports_dask(monkeypatch):
    monkeypatch.setitem(sys.modules, "dask.dataframe", ModuleType("dask.dataframe"))
    assert Table.read(pd.DataFrame({"y": [1, 2]}), ["y"]).numbers("y").tolist() == [1, 2]
