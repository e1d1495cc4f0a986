import pytest

from tallies.text import aligned, bullets, equal_tailed, harmless, label, plural


@pytest.mark.parametrize("code", ["\x00", "\x1b", "\r", "\x9b", "\u202e", "\ud800", "\uffff"])
def test_control_codes_are_spelt_out(code):
    assert harmless(f"a{code}b") == label(f"a{code}b") == ascii(f"a{code}b")[1:-1]


def test_a_label_is_one_line_but_text_keeps_its_lines():
    assert label("a\n\tb") == r"a\n\tb"
    assert harmless("a\n\tb") == "a\n\tb"


@pytest.mark.parametrize("name", ["10\xa0kg", "می\u200cروم", "山田"])
def test_ordinary_writing_is_left_alone(name):
    assert label(name) == name


def test_columns_line_up_around_wide_characters():
    assert aligned([("name", "x"), ("山田", "22.5"), ("a", "")], "<>").splitlines() == [
        "name     x",
        "山田  22.5",
        "a",
    ]


def test_phrases():
    assert [plural(count, "row") for count in (0, 1, 1200)] == ["0 rows", "1 row", "1,200 rows"]
    assert equal_tailed(0.9999999) == "99.99999% equal-tailed interval"
    assert bullets("Notes", ["One."]) == "Notes\n  - One."
    assert bullets("Notes", []) == ""
