import io
import time

import pytest

import tallies as tl
from tallies.parallel import progress
from tallies.regression.display import rounded


@pytest.fixture(scope="module")
def fit():
    data = {"y": [1, 2, 3, 3, 2, None], "x": ["<b>", "<b>", "\x1b[2J", "<b>", "\x1b[2J", "<b>"]}
    return tl.fit("y ~ x", data, family="ordinal", ess=100, rng=0)


def test_the_text_has_what_a_newcomer_needs(fit):
    text = str(fit)
    for part in [
        "y ~ x",
        "1 < 2 < 3",
        "Rows used  5",
        "Dirichlet(1)",
        "95% interval",
        "higher ratings",
        "Notes",
    ]:
        assert part in text


def test_labels_stay_text(fit):
    assert "\x1b" not in str(fit)
    assert "x[T.&lt;b&gt;]" in fit._repr_html_()


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ((-0.118, -1.21, 1.04), ["-0.12", "-1.21", "1.04"]),
        ((4465.7, 612.2, 81234.5), ["4,466", "612", "81,234"]),
        ((0.123456, 0.123401, 0.123511), ["0.123456", "0.123401", "0.123511"]),
        ((3.04e-7, 2.5e-7, 3.61e-7), ["3.04e-07", "2.50e-07", "3.61e-07"]),
    ],
)
def test_numbers_tell_the_interval_from_its_median(values, expected):
    assert rounded(*values) == expected


@pytest.mark.parametrize("is_terminal", [False, True])
def test_progress_shows_only_in_a_terminal_and_is_cleared(is_terminal, monkeypatch):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "UPDATE_SECONDS", 0.001)

    def wait_for(text):
        deadline = time.monotonic() + (10 if is_terminal else 0.02)
        while text not in stream.getvalue() and time.monotonic() < deadline:
            time.sleep(0.001)

    with progress.progress_line() as update:
        wait_for("warming up")
        update(0.5)
        wait_for("50%")
    assert ("warming up" in stream.getvalue()) == is_terminal
    assert ("50%" in stream.getvalue()) == stream.getvalue().endswith(" \r") == is_terminal
