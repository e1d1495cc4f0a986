import numpy as np

from tallies.answers.linear import mean_over_new_groups


def test_only_the_effects_of_an_unseen_group_are_averaged_out(fits, table):
    fit = fits["poisson"]
    data = table.head(2).assign(site=["s0", "elsewhere"])
    means = mean_over_new_groups(fit.family, fit.parameters, fit.design.recipe.apply(data).rows)
    np.testing.assert_allclose(means[:, 0], fit.predict(data).draws[:, 0])
    np.testing.assert_allclose(means[:, 1], fit.predict(data, groups="population").draws[:, 1])
