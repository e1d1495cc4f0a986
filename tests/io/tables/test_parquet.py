import gzip

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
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
    with pytest.raises(tl.InputError, match="Could not open Parquet"):
        read(TABLE.to_parquet()[:-20])


def test_parts_make_up_the_whole(tmp_path, monkeypatch):
    TABLE.to_parquet(tmp_path, partition_cols=["year"], row_group_size=2)
    monkeypatch.setattr(parquet, "PART_CELLS", 4)
    columns = {"n": "number", "year": "label"}
    assert read_in_parts(str(tmp_path), columns, always=False) is None
    parts, _ = read_in_parts(str(tmp_path), columns, always=True)
    assert parts.npartitions == 3
    whole = tl.read_table(tmp_path, columns=columns)
    pd.testing.assert_frame_equal(parts.compute(scheduler="sync"), whole)


@pytest.fixture(params=["whole", "in parts"])
def folder(request, tmp_path):
    """Write parts by their paths under a folder called days=7, and read their folder."""
    root = tmp_path / "days=7" / "table"

    def folder(parts, **options):
        for name, columns in parts.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            pq.write_table(pa.table(columns), root / name)
        if request.param == "whole":
            return tl.read_table(root, **options)
        frame, notes = read_in_parts(str(root), {}, always=True, **options)
        table = frame.compute(scheduler="sync")
        table.attrs["notes"] = notes
        return table

    root.mkdir(parents=True)
    folder.root = root
    return folder


def test_a_folders_name_overwrites_no_column(folder):
    assert folder({"a.parquet": {"days": [1, 2]}}).to_dict("list") == {"days": [1, 2]}
    assert tl.read_table(folder.root / "a.parquet").to_dict("list") == {"days": [1, 2]}
    assert folder({"days=9/b.parquet": {"days": [3]}}).to_dict("list") == {"days": [1, 2, 3]}


@pytest.mark.parametrize("log", ["_delta_log/0.json", ".hoodie/x", "metadata/v1.metadata.json"])
def test_a_table_format_with_a_log_is_refused(folder, log):
    (folder.root / log).parent.mkdir()
    (folder.root / log).write_text("{}")
    with pytest.raises(tl.InputError, match="log has deleted"):
        folder({"year=1/a.parquet": {"n": [1]}})
    with pytest.raises(tl.InputError, match="log has deleted"):
        tl.read_table(folder.root / "year=1")


def test_every_part_is_read(folder, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    pq.write_table(pa.table({"n": [3], "site": [b"c"]}), tmp_path / "elsewhere" / "c.parquet")
    (folder.root / "dose=2").symlink_to(tmp_path / "elsewhere")
    (folder.root / "README.md").write_text("About these data")
    table = folder({"dose=0.5/a.parquet": {"n": [1]}, "dose=1/000_0": {"n": [2], "site": ["b"]}})
    assert table.fillna({"site": "-"}).to_dict("list") == {
        "n": [1, 2, 3],
        "site": ["-", "b", "c"],
        "dose": [0.5, 1, 2],
    }
    assert table.attrs["notes"] == ["Passed over 'README.md': not Parquet."]


def test_a_damaged_part_is_not_passed_over(folder):
    (folder.root / "b.parquet").write_bytes(b"")
    with pytest.raises(tl.InputError, match=r"b\.parquet"):
        folder({"a.parquet": {"n": [1]}})


def test_stored_values_are_kept(folder):
    when = pd.Timestamp("2024-06-01 23:30", tz="Asia/Tokyo")
    parts = {"code=007/a.parquet": {"when": [when, when], "id": [2**60 + 1, None]}}
    first = folder(parts).iloc[0]
    assert list(map(str, first)) == ["2024-06-01 23:30:00+09:00", str(2**60 + 1), "007"]


def test_the_options_on_rows_and_missing_values_apply(folder):
    parts = {"a.parquet": {"n": [1, -99, 3], "answer": ["?", "a", "b"]}}
    table = folder(parts, missing=["?", "-99"], skip=[3])
    assert table.isna().to_dict("list") == {"n": [False, True], "answer": [True, False]}
    assert table.attrs["notes"] == ["Passed over row 3: left out as asked."]
