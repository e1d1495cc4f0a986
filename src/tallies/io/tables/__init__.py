"""Reading the tables that people keep: CSV and TSV, workbooks and Parquet.

A text file or a sheet becomes rows of text (`delimited`, `workbook`). The rows under its `header`
become a `grid`, which loses its `totals` and is then read as numbers and labels (`values`).
"""

from tallies.io.tables.reading import read_table

__all__ = ["read_table"]
