import pytest
from distributed import LocalCluster

import tallies as tl
from tallies.io.tables import parquet, reading

FIT = "fit visits.parquet 'visits ~ promotion + offset(log(days))' --family poisson --ess 200"
SHRINK = "shrink visits.parquet --events visits --exposure days --ess 200"


@pytest.fixture(autouse=True)
def table_of_several_parts(tallies, monkeypatch):
    tl.dataset("visits").to_parquet("visits.parquet", row_group_size=50)
    monkeypatch.setattr(parquet, "PART_CELLS", 200)


@pytest.mark.parametrize("command", [FIT, SHRINK])
def test_reading_in_parts_changes_nothing(tallies, monkeypatch, command):
    whole = tallies.csv(command)
    monkeypatch.setattr(reading, "CELLS_READ_AT_ONCE", 0)
    monkeypatch.delattr(parquet.ParquetTable, "read")
    assert tallies.csv(command) == whole


def test_a_cluster_gives_the_local_results(tallies):
    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        for command in (FIT, f"{FIT} --by season", SHRINK):
            there = tallies.csv(f"{command} --scheduler {cluster.scheduler_address}")
            assert there == tallies.csv(command)
