import pytest

from tallies import InputError

CODES = "StartDate,ResponseId,Q1,Q2_1\n"
WORDING = 'Start Date,Response ID,Which plan are you on?,"How good, to you,\nis it? - Price"\n'
IDS = ",".join(f'"{{""ImportId"":""{each}""}}"' for each in ("start", "id", "QID1", "QID2")) + "\n"
ANSWERS = "2024-01-01,R_1,Free,4\n2024-01-02,R_2,Pro,5\n"
MONKEY = (
    "Respondent ID,Collector ID,Which plan are you on?,,How good is it?,\n"
    ",,Response,Other (please specify),Price,Speed\n"
    "11,7,Free,,4,1\n12,7,Pro,,5,2\n"
)
PLAN = "Which plan are you on?"


@pytest.mark.parametrize(
    "columns", [["Q1", "Q2_1"], [PLAN, "How good, to you, is it? - Price"], ["q1", "Price"]]
)
@pytest.mark.parametrize("header", [CODES + WORDING + IDS, CODES + WORDING])
def test_qualtrics_by_code_or_wording(read, header, columns):
    table = read(header + ANSWERS, columns=columns)
    assert table.to_dict("list") == dict(zip(columns, [["Free", "Pro"], [4, 5]], strict=True))
    assert "more of the header" in table.attrs["notes"][0]


def test_qualtrics_columns_are_called_by_their_codes(read):
    table = read(CODES + WORDING + IDS + ANSWERS)
    assert list(table) == ["StartDate", "ResponseId", "Q1", "Q2_1"]
    assert table.index.tolist() == [5, 6]


def test_surveymonkey(read):
    assert list(read(MONKEY))[2:] == [
        PLAN,
        f"{PLAN} - Other (please specify)",
        "How good is it? - Price",
        "How good is it? - Speed",
    ]
    table = read(MONKEY, columns=[PLAN, "Speed"])
    assert table.to_dict("list") == {PLAN: ["Free", "Pro"], "Speed": [1, 2]}
    with pytest.raises(InputError, match="twice"):
        read(MONKEY, columns=["How good is it?"])


def test_headings_that_hold_an_item_or_a_code(read):
    text = "How good is it? [Price],G1Q2. Your plan\n4,Free\n"
    assert read(text, columns=["Price", "G1Q2"]).iloc[0].tolist() == [4, "Free"]


@pytest.mark.parametrize("wording", ["Which plan are you on?,Region", "Your plan,Your region"])
def test_one_sign_of_wording_is_not_enough(read, wording):
    text = f"Q1,Q2\n{wording}\nFree,north\nPro,south\n"
    with pytest.raises(InputError, match="--skip 2"):
        read(text)
    assert len(read(text, keep=[2])) == 3


def test_questions_and_ticks_can_be_data(read):
    assert len(read("item,answer\nDo you like it?,yes\nWould you buy it?,no\n")) == 2
    assert len(read("who,Email,Phone\na,Email,Phone\nb,Email,\nc,,Phone\n")) == 3
