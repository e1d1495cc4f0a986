from pathlib import Path

import pytest

import tallies as tl

FORMULA = "visits ~ promotion * season + offset(log(days))"
FIT = f"fit visits.csv '{FORMULA}' --family poisson --ess 100"


@pytest.fixture(scope="module")
def fit():
    return tl.fit(FORMULA, tl.dataset("visits"), family="poisson", ess=100, rng=1)


def medians(rows):
    return pytest.approx([float(row["median"]) for row in rows])


def test_means_their_contrasts_and_effects_by_segment(tallies, fit):
    asked = "--means promotion --effect promotion --within season --at days=7 --at-least 20"
    answer = tallies.json(f"{FIT} {asked} --compare pairs --scale odds_ratio --plot means.png")
    means = fit.means(["promotion", "season"], at={"days": 7}, at_least=20)
    found = answer["answers"]
    assert means.summary()["median"].tolist() == medians(found["means(promotion, season)"])
    ratios = means.contrast("pairs", "odds_ratio", "season").summary()
    assert ratios["median"].tolist() == medians(found["contrasts(promotion, season)"])
    effect = fit.effect("promotion", by="season", scale="odds_ratio", at_least=20).summary()
    assert effect["median"].tolist() == medians(answer["effects"]["promotion"])
    assert "In every row, days is 7." in answer["notes"]


def test_answers_on_parameters(tallies, fit):
    asked = "--hypothesis 'promotion[T.yes] > 0' --r2 --exponentiate --sensitivity"
    rows = {row["parameter"]: row for row in tallies.csv(f"{FIT} {asked} --residuals r.csv")}
    expected = fit.hypothesis("promotion[T.yes] > 0").summary()["probability"].iloc[0]
    assert float(rows["hypothesis[promotion[T.yes] > 0]"]["probability"]) == expected
    assert fit.r2().summary()["median"].tolist() == medians([rows["r2"]])
    ratio = fit.summary(exponentiate=True)["median"]["Intercept"]
    assert [ratio] == medians([rows["Intercept"]])
    assert float(rows["Intercept"]["sensitivity_prior"]) < 0.05
    written = tl.read_table("r.csv")["residual"].tolist()
    assert written == pytest.approx(fit.residuals(rng=1).tolist())
    assert "The probability that it holds" in " ".join(tallies(f"{FIT} {asked}").stdout.split())


def test_a_report_leads_with_the_effect_that_was_asked_for(tallies):
    wording = "--title 'The leaflet' --randomised promotion --label visits=customers"
    tallies(f"{FIT} --effect promotion=yes,no --scale ratio {wording} --report page.html")
    page = Path("page.html").read_text("utf-8")
    assert "<h1>The leaflet</h1>" in page
    assert "“no” rather than “yes” lowers the expected number of customers by" in page


def test_effects_of_a_model_for_each_value(tallies):
    data = tl.dataset("visits").query("season != 'winter' or promotion == 'no'")
    data.to_csv("part.csv")
    command = "fit part.csv 'visits ~ promotion' --family poisson --ess 100 --by season"
    rows = tallies.csv(f"{command} --effect promotion --scale ratio")
    found = {r["season"]: r for r in rows if r["parameter"] == "effect(promotion)[yes / no]"}
    assert sorted(found) == ["autumn", "spring", "summer"]
    means = data.groupby(["season", "promotion"]).visits.mean()
    for season, row in found.items():
        assert float(row["median"]) == pytest.approx(
            means[season, "yes"] / means[season, "no"], 0.03
        )


def test_totals_and_averages_of_a_saved_fit(tallies, fit):
    fit.save("model")
    visits = tl.dataset("visits")
    rows = tallies.csv("predict model visits.csv --kind outcome --total --by site")
    total = fit.predict(visits, "outcome", rng=1).total("site").summary()
    assert total["median"].tolist() == medians(rows)
    assert total.index.tolist() == [row["site"] for row in rows]
    answer = tallies.json("predict model visits.csv --average --weights days --quantity zero")
    average = fit.predict(visits, quantity="zero").average(weights="days").summary()
    assert average["median"].tolist() == medians(answer["average"])
    assert "either --total or" in tallies.refusal("predict model visits.csv --by site")


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ("--means seson", "Did you mean 'season'"),
        ("--at days=7", "--at is for --means"),
        ("--means season --at days=week", "--at has 'week'"),
        ("--label visits", "a column and its name"),
        ("--effect season --scale odds_ratio", "needs probabilities"),
    ],
)
def test_bad_questions_are_explained(tallies, asked, message):
    assert message in tallies.refusal(f"{FIT} {asked}")
