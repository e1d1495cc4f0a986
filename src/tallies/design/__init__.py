"""Formula and table in; checked, merged rows and their matrices out."""

from tallies.design.building import Design, build_design, rebuild_design
from tallies.design.description import Variable
from tallies.design.recipe import NewRows, Recipe
from tallies.design.rows import Columns, GroupTerm, Rows
from tallies.tables.column import label_of
from tallies.tables.table import Table
from tallies.terms import columns_used

__all__ = [
    "Columns",
    "Design",
    "GroupTerm",
    "NewRows",
    "Recipe",
    "Rows",
    "Table",
    "Variable",
    "build_design",
    "columns_used",
    "label_of",
    "rebuild_design",
]
