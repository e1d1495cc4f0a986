import numpy as np
import pytest
from scipy.special import expit

import tallies as tl
from tallies.answers.estimates.contrasts import Cell, Compared
from tallies.answers.estimates.sentences import Speaker
from tallies.answers.marginal.overview import Estimate, overview
from tallies.answers.words import Measure, Words
from tallies.report.wording import Wording, finding


def of(bounded, before, change, among=1):
    cell = Cell(comparisons=(Compared(("x",), ("a",), ("b",), "difference"),))
    estimate = Estimate(cell, np.array(change), (before, before + change[0]))
    return finding(Speaker(Measure("mean of {}", "y", bounded), Words()), estimate, among)


@pytest.mark.parametrize(
    ("bounded", "before", "change", "number", "ending"),
    [
        (
            True,
            0.4,
            [-0.1234, -0.1811, -0.0702],
            "−12.3",
            "12.3 percentage points (95% interval 7.0 to 18.1). The averages are 27.7% and 40.0%.",
        ),
        (
            False,
            3.0,
            [-0.001, -0.52, 0.49],
            "0.00",
            "(95% interval 0.52 lower to 0.49 higher). The averages are 3.00 and 3.00.",
        ),
        (
            False,
            1e7,
            [260_006, 251_318, 268_718],
            "+260,000",
            "(95% interval 251,300 to 268,700). The averages are 10,260,000 and 10,000,000.",
        ),
        (True, 1e-90, [1.0, 1.0, 1.0], "+100", "100.000% and 0.000%."),
    ],
)
def test_a_change_has_the_digits_that_it_deserves(bounded, before, change, number, ending):
    found = of(bounded, before, change)
    assert found.number == number
    assert found.sentence.endswith(ending)


def test_one_of_many_comparisons_needs_more_to_be_clear():
    assert of(False, 5, [2, 0.2, 3.8]).is_clear
    lucky = of(False, 5, [2, 0.2, 3.8], among=21)
    assert not lucky.is_clear
    assert lucky.sentence.endswith("Among 21 comparisons, chance alone could give such a gap.")


def trial(extra):
    arm, phone = np.divmod(np.arange(4), 2)
    data = {
        "variant": np.array(["control", "B"])[arm],
        "device": np.array(["desktop", "phone"])[phone],
        "n": 2000,
        "sales": (2000 * expit(-1 + 0.3 * arm + extra * arm * phone)).round(),
    }
    return tl.fit("sales | trials(n) ~ variant * device", data, family="binomial", ess=200, rng=0)


@pytest.mark.parametrize("extra", [0, 1])
def test_a_control_is_the_start_and_only_a_clear_interaction_is_said(extra):
    fit = trial(extra)
    first = next(Wording(fit.design.recipe, overview(fit)).findings())
    assert (first.subject, first.number[0]) == ("variant: B against control", "+")
    assert ("This depends on device." in first.sentence) == bool(extra)


def test_a_report_leads_with_what_was_asked_for(tmp_path):
    fit = trial(0)
    asked = ["device", fit.effect("variant", ["B", "control"], scale="ratio", randomised=True)]
    fit.report(tmp_path / "a.html", title="Test <1>", effects=asked, labels={"variant": "design"})
    page = (tmp_path / "a.html").read_text("utf-8")
    assert "<h1>Test &lt;1&gt;</h1>" in page
    assert page.index("<h3>device: phone") < page.index("<h3>design: control against B")
    assert "“control” rather than “B” lowers the probability of sales by 19" in page
    assert "B against control" not in page
    assert "The values of design were assigned at random." in page
    with pytest.raises(tl.InputError, match="Did you mean 'device'"):
        fit.report(tmp_path / "b.html", effects=["devise"])
