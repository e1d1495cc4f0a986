"""Reading the tables that people keep: CSV and TSV, workbooks and Parquet.

A text file or a sheet becomes rows of text (`delimited`, `workbook`). The rows under its `header`
become a `grid`, which loses its `totals` and is then read as numbers and labels (`values`).
"""

from tallies.io.tables.reading import read_in_parts, read_table
from tallies.io.tables.values import MISSING_LABELS

__all__ = ["MISSING_LABELS", "read_in_parts", "read_table"]
