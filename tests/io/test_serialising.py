import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from tallies.design import Table, build_design
from tallies.families.supports import CountSupport
from tallies.io.serialising import (
    DAMAGE,
    recipe_from_plain,
    recipe_to_plain,
    table_from_plain,
    table_to_plain,
)

DATA = {"y": [1, 0, 2, 3, 1, 4], "x": [1.0, 2, 3, 4, 6, 8], "t": [1, 2] * 3, "a": list("pqrpqr")}
DATA |= {"school": list("BBBAAA"), "class": [1.0, 1, 2, 1, 2, 2]}
FULL = "y ~ bs(x, df=4) + scale(x):a + a + offset(log(t)) + (x | school/class)"


@pytest.mark.parametrize("junk", [None, "x", [], {}, [[-1]], {"x": [[1]]}])
@pytest.mark.parametrize(
    "key", ["formula", "outcome", "states", "levels", "cells", "moments", "means"]
)
def test_a_damaged_recipe_is_refused(key, junk):
    plain = recipe_to_plain(build_design(FULL, DATA, outcome=CountSupport()).recipe)
    with pytest.raises(DAMAGE):
        recipe_from_plain({**plain, key: junk}, CountSupport())


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(3),
        pd.Index(["b", " a", "b"], name="id"),
        pd.date_range("2020-01-01", periods=3, tz="Europe/Paris"),
        pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)]),
    ],
)
def test_a_table_survives_as_plain_arrays(index):
    data = pd.DataFrame({"n": pd.array([1, None, 3]), "a": ["z", None, "b"]}, index)
    description, arrays = table_to_plain(Table.read(data, ["n", "a"]))
    assert not any(array.dtype.hasobject for array in arrays.values())
    table = table_from_plain(json.loads(json.dumps(description)), arrays)
    assert (table.index.tolist(), table.index.names) == (index.tolist(), index.names)
    assert_array_equal(table.numbers("n"), [1, np.nan, 3])
    assert table.labels("a")[0].tolist() == [1, -1, 0]
    with pytest.raises(DAMAGE):
        table_from_plain(description, {**arrays, "values0": np.ones(2)})
