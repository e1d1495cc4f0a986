import numpy as np
import pytest

from tallies.answers.presentation import change_in_words, figure


@pytest.mark.parametrize(
    ("band", "words"),
    [
        ((3, 1, 5), "3 points higher (90% interval 1 to 5)"),
        ((-3, -5, -1), "3 points lower (90% interval 1 to 5)"),
        ((-2, -5, 2), "2 points lower (90% interval 5 lower to 2 higher)"),
    ],
)
def test_a_change_is_worded_without_signs(band, words):
    assert change_in_words(np.array(band), map(str, band), " points", 0.9) == words


def test_a_large_figure_keeps_all_its_digits():
    assert [figure(value) for value in (0.012345, 1234567.8, -0.0)] == ["0.0123", "1,234,568", "0"]
