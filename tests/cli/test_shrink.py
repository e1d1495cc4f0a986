import tallies as tl


def test_the_result_is_that_of_the_library_beside_the_input(tallies):
    data = tl.dataset("admissions")
    result = tl.shrink(data, successes="admit", trials="applications", covariates="gender", rng=1)
    command = "shrink admissions.csv --successes admit --trials applications --covariates gender"
    assert tallies.json(command)["rows"] == data.join(result.table).to_dict("records")


def test_rates_as_a_table_to_read(tallies):
    text = tallies("shrink visits.csv --events visits --exposure days --ess 200").stdout
    header = text.split("\n\n")[1].splitlines()[0].split()
    assert header == [*tl.dataset("visits"), "raw", "mean", "lower", "upper"]


def test_the_counts_must_go_together(tallies):
    assert "--trials" in tallies.refusal("shrink visits.csv --successes visits --exposure days")


def test_a_ranking_has_a_row_for_each_item(tallies):
    rows = tallies.csv(
        "shrink survey.csv --rating rating --levels poor,fair,good,excellent --item store"
    )
    means = [float(row["mean"]) for row in rows]
    assert list(rows[0]) == ["store", "raw", "mean", "lower", "upper", "size", "rank"]
    assert sum(float(row["size"]) for row in rows) == 400
    assert means == sorted(means, reverse=True)
