import pytest
from matplotlib.figure import Figure


def test_two_proportions(tallies):
    document = tallies.json("compare A=10/100 B=20/100")
    assert document["best"] == "B"
    assert document["arms"]["B"]["p_best"] == pytest.approx(0.975173, abs=1e-6)
    assert document["differences"]["B - A"]["mean"] == pytest.approx(10 / 102)
    assert "Beta(1, 1)" in tallies("compare A=10/100 B=20/100").stdout


@pytest.mark.parametrize("count", [2, 3, 8])
def test_the_figure_makes_the_comparisons_of_the_table(tallies, monkeypatch, count):
    figures = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: figures.append(figure))
    arms = " ".join(f"arm{at}={30 - 9 * (at == 1) + 2 * at}/200" for at in range(count))
    table = tallies.json(f"compare {arms} --plot arms.png")["differences"]
    ax = figures[0].axes[1]
    if count == 2:
        assert [ax.get_xlabel().replace("−", "-")] == list(table)
        return
    names = [each.get_text().split(":")[0].replace("−", "-") for each in ax.get_yticklabels()]
    assert sorted(names) == list(table)
    for name, line in zip(names, ax.collections[0].get_segments(), strict=True):
        assert line[:, 0] == pytest.approx([table[name]["lower"], table[name]["upper"]])


def test_rates(tallies):
    rows = tallies.csv("compare a=b=3/1.5 c=8/2 --rates --prior 'Gamma(1, 0.5)'")
    assert {row["name"]: float(row["mean"]) for row in rows} == {"a=b": 2, "c": 3.6}


@pytest.mark.parametrize(
    ("arms", "cause"),
    [
        ("10/100 20/100", "written like"),
        ("A=1/2", "two arms or more"),
        ("A=1/2 A=1/3", "Two arms"),
        ("A=1/2 B=1,000/9", "plain number"),
        ("A=1/2 B=4/3", "Arm 'B'"),
    ],
)
def test_bad_input_gets_its_cause(tallies, arms, cause):
    assert cause in tallies.refusal(f"compare {arms}")


def test_lifts_are_in_percent_and_in_the_csv(tallies):
    command = "compare old=120/2400 new=151/2380"
    assert "new is 6.38% against 5.04%: a lift of +26.7%" in tallies(command).stdout
    old, new = tallies.csv(command)
    assert (old["difference"], round(float(new["difference"]), 4)) == ("", 0.0134)
    assert "outweighs the test" in tallies(f"{command} --prior 'Beta(2100, 45900)'").stdout
