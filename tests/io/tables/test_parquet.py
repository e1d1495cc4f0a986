import gzip

import pandas as pd
import pytest

import tallies as tl
from tallies.io.tables import parquet
from tallies.io.tables.reading import read_in_parts

TABLE = pd.DataFrame({'a "b".c': list("xyzxy"), "n": [1, 2, 3, 4, 5], "year": [1, 1, 1, 2, 2]})


def test_only_the_columns_asked_for_are_read(tmp_path):
    TABLE.to_parquet(tmp_path / "table.bin")
    table = tl.read_table(tmp_path / "table.bin", columns=['a "b".c', "N"])
    assert table.to_dict("list") == {'a "b".c': list("xyzxy"), "N": [1, 2, 3, 4, 5]}
    assert table.index.tolist() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("name", ["t[1].parquet", "t*.parquet", "t?.parquet"])
def test_a_name_is_not_a_pattern(tmp_path, name):
    TABLE.head(1).to_parquet(tmp_path / "t1.parquet")
    (tmp_path / name).write_bytes(TABLE.to_parquet())
    assert len(tl.read_table(tmp_path / name)) == 5


def test_names_that_differ_in_case_stay_apart(read):
    table = pd.DataFrame({"n": [1], "nested": [{"N": 0, "list": [0]}], "N": [2]}).to_parquet()
    assert read(table, columns=["N"]).to_dict("list") == {"N": [2]}
    assert list(read(table)) == ["n", "nested", "N"]


def test_a_partitioned_folder(tmp_path):
    TABLE.to_parquet(tmp_path, partition_cols=["year"])
    (tmp_path / "_SUCCESS").touch()
    assert tl.read_table(tmp_path).to_dict("list") == TABLE.to_dict("list")


def test_gzip(read):
    assert read(gzip.compress(TABLE.to_parquet())).to_dict("list") == TABLE.to_dict("list")


def test_a_damaged_file(read):
    with pytest.raises(tl.InputError, match="Parquet data cannot be read"):
        read(TABLE.to_parquet()[:-20])


def test_parts_make_up_the_whole(tmp_path, monkeypatch):
    TABLE.to_parquet(tmp_path, partition_cols=["year"])
    monkeypatch.setattr(parquet, "PART_CELLS", 4)
    columns = {"n": "number", "year": "label"}
    assert read_in_parts(str(tmp_path), columns) is None
    parts = read_in_parts(str(tmp_path), columns, always=True)
    assert parts.npartitions == 3
    whole = tl.read_table(tmp_path, columns=columns)
    pd.testing.assert_frame_equal(parts.compute(scheduler="sync"), whole)
