"""Reading a million rows, beside pandas: python -m benchmarks.files"""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import tallies as tl
from benchmarks.harness import duration, print_table, print_versions, seconds, use_cores

ROWS = 1_000_000
COLUMNS = ["site", "dose", "cured", "patients"]


def trial(rng):
    return pd.DataFrame(
        {
            "id": np.arange(ROWS),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(900, size=ROWS), "D"),
            "site": rng.choice([f"site {number}" for number in range(200)], ROWS),
            "dose": rng.gamma(2, size=ROWS).round(6),
            "cured": rng.integers(5, size=ROWS),
            "patients": rng.integers(5, 50, ROWS),
        }
    )


def rows(path):
    data = trial(np.random.default_rng(0))
    for name, options in [("commas", {}), ("decimal commas", {"sep": ";", "decimal": ","})]:
        data.to_csv(path, index=False, **options)
        ours = seconds(partial(tl.read_table, path, columns=COLUMNS), 3)
        theirs = seconds(partial(pd.read_csv, path, usecols=COLUMNS, **options), 3)
        yield name, duration(ours), duration(theirs)


if __name__ == "__main__":
    use_cores()
    print_versions("pandas", "pyarrow")
    with TemporaryDirectory() as folder:
        print_table(["CSV", "read_table", "pandas.read_csv"], rows(Path(folder, "trial.csv")))
