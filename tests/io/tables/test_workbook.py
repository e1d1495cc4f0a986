import datetime
import zipfile

import openpyxl
import pandas as pd
import polars as pl
import pytest

import tallies as tl

TABLE = [["site", "dose", "n"], ["None", 1.234, 3], [7, 5, "4"], ["007", 2.125, 5]]
EXPECTED = {"site": ["None", "7", "007"], "dose": [1.234, 5, 2.125], "n": [3, 4, 5]}


@pytest.fixture
def workbook(tmp_path):
    def workbook(merge=None, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        if merge:
            sheet.merge_cells(merge)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return workbook


@pytest.mark.parametrize("options", [{}, {"columns": list(EXPECTED)}, {"decimal": ","}])
def test_the_table_is_found_among_sheets_and_titles(workbook, options):
    rows = [[], ["A title"], [], *([None, *row] for row in TABLE), [None, "Total", None, 12]]
    table = tl.read_table(workbook(Notes=[["Read"], ["me"]], Data=rows, Empty=[]), **options)
    assert table.to_dict("list") == EXPECTED
    assert (table.index.name, table.index.tolist()) == ("row", [5, 6, 7])


def test_two_sheets_that_hold_the_table_need_a_choice(workbook):
    path = workbook(Old=TABLE[:2], New=TABLE)
    with pytest.raises(tl.InputError, match="'Old', 'New'; name one with --sheet"):
        tl.read_table(path, columns=["n"])
    assert len(tl.read_table(path, sheet="new")) == 3
    with pytest.raises(tl.InputError, match="Did you mean 'New'"):
        tl.read_table(path, sheet="News")


def test_a_sheet_past_the_limit(workbook, monkeypatch):
    monkeypatch.setattr("tallies.io.tables.workbook.MAX_SHEET_CELLS", 10)
    with pytest.raises(tl.InputError, match="reaches to row 4 and column 3"):
        tl.read_table(workbook(Data=TABLE))


def test_an_empty_workbook(workbook):
    with pytest.raises(tl.InputError, match="is empty"):
        tl.read_table(workbook(One=[], Two=[]))


def test_a_merged_label_belongs_to_each_of_its_rows(workbook):
    path = workbook(merge="A2:A3", Data=[["site", "n"], ["a", 1], [None, 2], ["b", 4]])
    assert tl.read_table(path)["site"].tolist() == ["a", "a", "b"]


def test_dates_and_truths(workbook):
    path = workbook(Data=[["day", "won"], [datetime.date(2024, 2, 1), True]])
    assert tl.read_table(path).to_dict("list") == {
        "day": [datetime.datetime(2024, 2, 1)],
        "won": [True],
    }


def test_merged_years_and_dates(tmp_path):
    levels = [[2022, 2023], pd.to_datetime(["2024-01-01", "2024-02-01"]), ["a", "b"]]
    index = pd.MultiIndex.from_product(levels, names=["year", "day", "site"])
    frame = pd.DataFrame({"n": range(8)}, index)
    frame.to_excel(tmp_path / "book.xlsx")
    table = tl.read_table(tmp_path / "book.xlsx")
    assert table.to_dict("list") == frame.reset_index().to_dict("list")


def test_a_chart_sheet_is_no_table(workbook):
    book = openpyxl.load_workbook(path := workbook(Data=TABLE))
    chart = openpyxl.chart.BarChart()
    chart.add_data(openpyxl.chart.Reference(book["Data"], 3, 2, 3, 4))
    book.create_chartsheet("Chart", 0).add_chart(chart)
    book.save(path)
    assert tl.read_table(path).to_dict("list") == EXPECTED


def test_merged_cells_in_ods(tmp_path):
    def cell(text, rows=1):
        return (
            f'<table:table-cell office:value-type="string" table:number-rows-spanned="{rows}">'
            f"<text:p>{text}</text:p></table:table-cell>"
        )

    margin, covered = (
        '<table:table-cell table:number-columns-repeated="2"/>',
        "<table:covered-table-cell/>",
    )
    rows = [
        cell("site") + cell("n"),
        cell("a", 2) + cell(1),
        covered + cell(2),
        cell("b") + cell(4),
    ]
    kinds = ("office", "table", "text")
    spaces = (f'xmlns:{each}="urn:oasis:names:tc:opendocument:xmlns:{each}:1.0"' for each in kinds)
    with zipfile.ZipFile(tmp_path / "book.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f"<office:document-content {' '.join(spaces)}><office:body><office:spreadsheet>"
            '<table:table table:name="Data"><table:table-row table:number-rows-repeated="3">'
            f"{margin}</table:table-row>"
            + "".join(f"<table:table-row>{margin}{row}</table:table-row>" for row in rows)
            + "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    table = tl.read_table(tmp_path / "book.ods")
    assert table.to_dict("list") == {"site": ["a", "a", "b"], "n": [1, 2, 4]}


def test_a_formula_without_a_result_is_not_missing(workbook):
    path = workbook(Cover=[["Hello"]], Data=[["k", "n"], [1, 4], ["=1+1", 5], [3, 6]])
    with pytest.raises(tl.InputError, match=r"'k' .* on row 3, a formula with no stored result"):
        tl.read_table(path)
    assert tl.read_table(path, columns=["n"])["n"].tolist() == [4, 5, 6]


def test_a_formula_without_a_result_is_not_zero(tmp_path):
    table = pl.DataFrame({"site": ["a", "b"], "k": [3, 4]})
    table.write_excel(path := tmp_path / "book.xlsx", column_totals=True)
    with pytest.raises(tl.InputError, match="on row 4, a formula"):
        tl.read_table(path)
    assert tl.read_table(path, skip=[4])["k"].tolist() == [3, 4]


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
@pytest.mark.parametrize("crossed", [False, True])
def test_two_levels_of_columns_from_pandas(tmp_path, ending, crossed):
    data = pd.DataFrame({"site": [*"aabb"], "sex": [*"fmfm"], "k": [1, 2, 3, 5], "n": [6, 7, 8, 9]})
    if crossed:
        table = data.pivot_table(index="site", columns="sex", aggfunc="sum")
    else:
        table = data.groupby(["site", "sex"]).agg({"k": ["sum", "max"], "n": ["sum"]})
    (table.to_csv if ending == "csv" else table.to_excel)(path := tmp_path / f"table.{ending}")
    table.columns = table.columns.map(" - ".join)
    assert tl.read_table(path).to_dict("list") == table.reset_index().to_dict("list")
