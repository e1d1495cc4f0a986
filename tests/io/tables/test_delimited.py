import pytest

from tallies import InputError


def test_rows_are_indexed_by_their_line(read):
    table = read('Title\n\nname,n\na,1\n\n"two,\nlines, here",2\nc,3\n')
    assert table.index.name == "line"
    assert table["n"].to_dict() == {4: 1, 6: 2, 8: 3}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("b,1,234,x\n", "Line 3 has 4 cells, but the header has 3"),
        ("b,1,234,\n", "Line 3 has 4 cells"),
        ("b,7\n", "Line 3 has 2 cells"),
        ('b,2,"open\n', "quote .* on line 3"),
        ('"b,2,x\n"c",3,x\n', "quote .* on line 3"),
        ('b,2,"\nc,3,"\n', "quote .* on line 3"),
        ('",2,x\n",3,x\n', "quote .* on line 3"),
    ],
)
def test_a_row_whose_cells_may_have_slipped_is_refused(read, rows, message):
    with pytest.raises(InputError, match=message):
        read(f"name,n,note\na,1,\n{rows}d,4,x\n", columns=["name", "n"])


def test_empty_cells_may_be_left_off_the_ends_of_rows(read):
    assert read("name,n,note\na,1\nb,2,odd\nc,3\n", columns=["n"])["n"].tolist() == [1, 2, 3]


@pytest.mark.parametrize("columns", [None, ["n"], ["days (open; paid)", "n"]])
def test_a_semicolon_in_a_name_does_not_make_it_the_separator(read, columns):
    assert read("days (open; paid),n\n3,1\n4,2\n", columns=columns)["n"].tolist() == [1, 2]


def test_a_quoted_cell_may_follow_a_space(read):
    table = read('a, b\n1, "x, y"\n2,"he said, ""no"""\n')
    assert table["b"].tolist() == ["x, y", 'he said, "no"']


def test_a_separator_of_any_character(read):
    assert read("a§b\n1§2\n", separator="§").to_dict("list") == {"a": [1], "b": [2]}


def test_line_breaks_in_short_rows_are_counted(read):
    assert read('a,b,c\n"x\ny",1\nz,2\n"u\n\nv",3,4\nw,5,6\n').index.tolist() == [2, 4, 5, 8]


def test_a_cell_may_start_and_end_with_a_line_break(read):
    assert read('a,b\n1,"\nyes, often\n"\n2,x\n')["b"].tolist() == ["yes, often", "x"]


def test_a_quote_that_the_last_line_leaves_open(read):
    with pytest.raises(InputError, match=r"quote .* on line 3"):
        read('a,b\nx,1\ny,"2')


@pytest.mark.parametrize(
    "text",
    [
        '"site" "n" "k"\n"1" "far north" 10 1.5\n"4" "south" 200 NA\n',  # R's write.table
        '"site"\t"n"\t"k"\n"1"\t"far north"\t10\t1.5\n"4"\t"south"\t200\tNA\n',
        '"site","n","k"\n"a","far north",10,1.5\n"b","south",200,\n',
        '"site" "n" "k"\n"far north" 10 1.5\n"south" 200 NA\n',
        '         site   n   k\n1 "far north"  10 1.5\n4       south 200  NA\n',  # and its print
        'Counts, by site\n\nsite         n    k  \n"far north"  10   1,5\nsouth        200  NA\n',
        ' site k n\n0 "far north" 1.5 10\n1 south  200\n',  # pandas' empty cell
    ],
)
def test_spaces_and_row_names(read, text):
    table = read(text, columns=["site", "n", "k"])
    assert table["site"].tolist() == ["far north", "south"]
    assert table["n"].tolist() == [10, 200]
    assert table["k"].fillna(-1).tolist() == [1.5, -1]


def test_spaces_separate_cells_only_on_evidence(read):
    assert list(read('"a" "b"\n1 2\n3 4\n')) == ["a", "b"]
    assert list(read("full name\nann lee\nbo wu\n")) == ["full name"]
    with pytest.raises(InputError, match="Unknown column 'site'"):
        read("site name,n\nstore 1,10\nstore 2,20\n", columns=["site"])
    unclear = "age group\nunder 18\nover 65\n"
    with pytest.raises(InputError, match="--separator ' '"):
        read(unclear)
    assert read(unclear, separator=" ")["group"].tolist() == [18, 65]
    assert read(unclear, columns=["age group"])["age group"].tolist() == ["under 18", "over 65"]


def test_cells_that_may_have_slipped_between_spaces_are_refused(read):
    with pytest.raises(InputError, match="Line 3 has 2 cells"):
        read("a  b  c\n1  2  3\n4     6\n7     9\n1  2  3\n1  2  3\n", columns=["a", "b"])
    with pytest.raises(InputError, match="Line 2 has 3 cells"):  # each lacks one, beside its name
        read("   a  b  c\n0     2  3\n1  4     6\n", columns=["a", "b"])


@pytest.mark.parametrize(
    "text",
    [
        "site      zone  n\nnorth     a     10\nfar east        20\n",
        "site      zone  n\nab        a     10\nlong east       20\n",
        "     site  zone   n\n    north     a  10\n far east        20\n",
        "site      n  zone\nnorth    10  a\nfar east 20\n",
        "site      zone  n\n\nfar east        20\nfar west        30\n",
        "site zone n\nnorth a 10\nfarthest east  20\n",
        "site zone n\nnorth a 10\nfarthest east 20 \n",
        "       site zone   n\n0     north    a  10\n1  far east       20\n",
    ],
)
def test_a_value_of_two_words_beside_a_blank_cell_is_refused(read, text):
    with pytest.raises(InputError, match=r"line 3 .* may hold a space, or a cell be blank"):
        read(text, columns=["site", "zone", "n"])


def test_the_first_of_two_words_is_not_taken_for_the_name_of_its_row(read):
    with pytest.raises(InputError, match="Every row has 3 cells"):
        read("    site   n\nfar east   1\nold town 200\n", columns=["site", "n"])


def test_two_words_and_a_blank_are_refused_far_down_a_file(read):
    with pytest.raises(InputError, match="Line 302 has 4 cells"):
        read("site zone n\n" + "north a 10\n" * 300 + "far east 20 \n", columns=["site", "n"])


@pytest.mark.parametrize(
    ("text", "keep"),
    [
        ("site  n\nnorthern  10\nb  2\n", ()),
        ("site n\nnorthern 10\nb 2\n\nSource: ours\n", ()),
        ("site    n\nÅÅÅÅÅÅ 10\nb       2\n", ()),
        ("site n\nnorthern 10\nb         2\n", (2, 3)),
    ],
)
def test_words_that_are_evenly_spaced_lined_up_or_kept_are_cells(read, text, keep):
    assert read(text, columns=["site", "n"], keep=keep)["n"].tolist() == [10, 2]


def test_row_names_without_quotes_are_asked_about(read):
    with pytest.raises(InputError, match=r"Every row has 4 cells.*row names"):
        read("id,n,dose\n1,9,2,5\n2,9,3,5\n")
