from tallies.answers.presentation import figure


def test_a_large_figure_keeps_all_its_digits():
    assert [figure(value) for value in (0.012345, 1234567.8, -0.0)] == ["0.0123", "1,234,568", "0"]
