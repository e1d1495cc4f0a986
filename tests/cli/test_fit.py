from pathlib import Path

import pytest

import tallies as tl

FORMULA = "admit | trials(applications) ~ gender"
FIT = f'fit admissions.csv "{FORMULA}" --family binomial'


def test_the_result_is_that_of_the_library(tallies):
    priors = {"gender[T.male]": "Normal(mean=0, sd=1)"}
    fit = tl.fit(FORMULA, tl.dataset("admissions"), family="binomial", priors=priors, rng=7)
    command = f'{FIT} --seed 7 --prior "gender[T.male]=Normal(mean=0, sd=1)"'
    assert tallies(command).stdout == f"{fit}\n"
    document = tallies.json(f"{command} --mass 0.8")
    assert document["parameters"] == fit.summary(0.8).to_dict("index")
    assert document["notes"] == list(fit.notes)


def test_an_effect_is_the_difference_in_admission_rates(tallies):
    *_, effect = tallies.csv(f"{FIT} --effect gender")
    assert effect["parameter"] == "effect(gender)[male - female]"
    assert float(effect["median"]) == pytest.approx(1198 / 2691 - 557 / 1835, abs=0.003)


def test_ratings_with_groups_and_everything_that_can_be_shown(tallies):
    command = (
        'fit survey.csv "rating ~ age + (1 | store)" --family ordinal --ess 200 --check '
        "--levels 'poor, fair,good,excellent' --effect age=20,60 --group-effects"
    )
    document = tallies.json(command)
    assert "cutpoint[poor|fair]" in document["parameters"]
    assert len(document["group_effects"]) == 12
    assert [row["contrast"] for row in document["effects"]["age"]] == ["60 - 20"] * 4
    assert document["check"]["passed"]
    assert "store12" in tallies(command).stdout


def test_a_declared_level_is_not_taken_for_missing(tallies):
    command = "fit - 'y ~ 1' --family ordinal --levels N/A,low,high"
    assert tallies.json(command, stdin="y\nN/A\nlow\nhigh\nNA\n")["observations"] == 3


def test_with_csv_the_notes_go_to_standard_error(tallies):
    result = tallies("fit - 'y ~ 1' --family poisson --format csv", stdin="y\n1\nNA\n3\n")
    assert len(result.stdout.splitlines()) == 2
    assert result.stderr.startswith("Note: ")


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a,1,-1\n", "line 5"),
        ("a,oops,1\n", "line 5"),
        ("A,1,1\n", "'A'"),
        ("a,1,1,1\n", "Line 5"),
    ],
)
def test_a_bad_row_is_named_by_its_line_in_the_file(tallies, rows, cause):
    text = "A title\n\ng,x,y\na,0.5,2\n" + rows + "".join(f"b,{x}.5,3\n" for x in range(20))
    assert cause in tallies.refusal("fit - 'y ~ g + x' --family poisson", stdin=text)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("fit none.csv 'y ~ x' --family poisson", "no file 'none.csv'"),
        ("fit visits.csv 'visit ~ 1' --family poisson", "Did you mean 'visits'"),
        ("fit visits.csv 'visits ~ 1' --family poison", "Did you mean 'poisson'"),
        ("fit survey.csv 'rating ~ 1' --family ordinal", "levels"),
        (f"{FIT} --prior 'Normal(mean=0, sd=1)'", "say what it is for"),
        (f"{FIT} --effect gander", "Did you mean 'gender'"),
        (f"{FIT} --mass 95", "write 95% as 0.95"),
        (f"{FIT} --by dept --report page.html", "--by gives one table"),
    ],
)
def test_bad_input_gets_its_cause(tallies, arguments, cause):
    assert cause in tallies.refusal(arguments)


def test_the_report_gives_a_command_without_folders(tallies, tmp_path):
    table, page = tmp_path / "admissions.csv", tmp_path / "page.html"
    tallies(f"fit {table} '{FORMULA}' --family binomial --report {page} --plot figure.png")
    html = page.read_text(encoding="utf-8")
    assert "tallies fit admissions.csv" in html
    assert "--seed 1" in html
    assert tmp_path.name not in html
    assert Path("figure.png").read_bytes().startswith(b"\x89PNG")


def test_groups_says_whom_effects_describe(tallies):
    fit = "fit visits.csv 'visits ~ promotion + (1 | site)' --family poisson --ess 100"
    answer = tallies.json(f"{fit} --effect promotion --groups population")
    assert answer["effects_describe"] == {"promotion": "the population of site groups"}
    assert "--effect and --means and --report" in tallies.refusal(f"{fit} --groups typical")
