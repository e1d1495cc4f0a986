"""Reading the tables that people keep: CSV and TSV, workbooks and Parquet.

A text file or a sheet becomes a `grid` of text (`delimited`, `workbook`). That loses what surrounds
the table (`layout`) and its `totals`, and is then read as `values`.
"""

from tallies.io.tables.reading import read_in_parts, read_table
from tallies.io.tables.request import MISSING_LABELS

__all__ = ["MISSING_LABELS", "read_in_parts", "read_table"]
