import gzip
import io
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import tallies as tl
from tallies.io.tables import source

CLEAN = "café,dose,count\nZoë,0.5,3\nNone,1.25,0\nyes,12,7\nZoë,2,4\n"
EXPECTED = {
    "café": ["Zoë", "None", "yes", "Zoë"],
    "dose": [0.5, 1.25, 12, 2],
    "count": [3, 0, 7, 4],
}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
LINES = CLEAN.splitlines()

FORMS = {
    "clean": CLEAN,
    "decimal commas": EUROPEAN,
    "quoted decimal commas": '"' + EUROPEAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows-1252": EUROPEAN.encode("cp1252"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "separate accents": CLEAN.replace("é", "e\u0301").replace("ë", "e\u0308", 1),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,\n"),
    "spaces after separators": CLEAN.replace(",", ", "),
    "spaces around everything": CLEAN.replace(",", " , ").replace("\n", "\xa0\n"),
    "title": "Count by dose, by café, 2024\n\n" + EUROPEAN,
    "padded title": "count,,\n,,\n" + CLEAN,
    "export details": "Exported,2024-01-03\nRows,4\n" + CLEAN,
    "names of groups": "Who,What,\n" + CLEAN,
    "separator line": "sep=;\n" + EUROPEAN,
    "empty last column": CLEAN.replace("\n", ",\n"),
    "separator after each row": "\n".join([LINES[0], *(line + "," for line in LINES[1:])]),
    "footnotes": CLEAN + "\nSource: a ledger\nNot audited\n",
    "footnote with no gap": CLEAN + "Source: a ledger,,\n",
    "row of units": CLEAN.replace("\n", "\n,mg,per day\n", 1),
    "row of no units": CLEAN.replace("\n", "\n,-,-\n", 1),
    "code fence": f"```csv\n{CLEAN}```\n",
    "totals": CLEAN + "Total,,14\n",
    "repeated header": "\n".join([*LINES[:3], LINES[0], *LINES[3:]]),
    "whole numbers with decimals": CLEAN.replace(",7\n", ",7.0\n"),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("columns", [None, list(EXPECTED)], ids=["all", "named"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_table(read, form, columns):
    table = read(FORMS[form], columns=columns)
    assert table.to_dict("list") == EXPECTED
    assert table["count"].dtype == "int64"


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMS["gzip"])))
    assert tl.read_table("-").to_dict("list") == EXPECTED


def test_another_encoding_can_be_named(read):
    assert read("город,n\nМосква,1\n".encode("cp1251"), encoding="cp1251").iloc[0, 0] == "Москва"


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"", {}, "is empty"),
        ("\n \n", {}, "is empty"),
        ("a,b\n", {}, "no rows"),
        ("1,2\n3,4\n", {}, "names the columns"),
        (CLEAN.encode("utf-16-le"), {}, "utf-16-le"),
        (bytes(range(256)), {}, "not a workbook, Parquet, or text"),
        (FORMS["gzip"][:-9], {}, "cut short"),
        (b"PK\x03\x04 and so on", {}, "not a workbook"),
        (CLEAN, {"encoding": "klingon"}, "Unknown encoding"),
        (CLEAN, {"encoding": "ascii"}, "not in the encoding"),
        (CLEAN, {"decimal": ";"}, "decimal is"),
        (CLEAN, {"separator": "ab"}, "one character"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_what_cannot_be_read_is_explained(read, content, options, message):
    with pytest.raises(tl.InputError, match=message):
        read(content, **options)


def test_a_name_is_not_a_pattern(tmp_path):
    (tmp_path / "a.csv").write_text("n\n1\n")
    with pytest.raises(tl.InputError, match="no file"):
        tl.read_table(tmp_path / "*.csv")


def test_gzip_is_not_unpacked_past_the_limit(read, monkeypatch):
    monkeypatch.setattr(source, "MAX_BYTES", 1000)
    with pytest.raises(tl.InputError, match="Convert it to Parquet"):
        read(gzip.compress(b"1\n" * 1000))


@settings(
    derandomize=True, max_examples=300, suppress_health_check=list(HealthCheck), deadline=None
)
@given(st.text('ab019,;\t."\n\r -%e\0é', max_size=40), st.sampled_from([None, ["a"], ["a", "b"]]))
def test_any_text_gives_a_table_or_a_message(read, text, columns):
    try:
        table = read(text, columns=columns)
    except tl.InputError:
        return
    assert len(table) > 0
    assert table.index.is_unique
