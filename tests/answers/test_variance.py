import numpy as np
import pytest

import tallies as tl


def test_r2_is_the_explained_share_of_simulated_outcomes(fit, table):
    draws = fit.predict(table).draws
    expected = draws @ np.arange(1, 6) if draws.ndim == 3 else draws
    expected = expected * (table.n.to_numpy() if fit.family.support.has_trials else 1)
    outcomes = [fit.predict(table, "outcome", rng=seed).draws for seed in range(20)]
    explained, residual = expected.var(axis=1), np.square(outcomes - expected).mean(axis=(0, 2))
    share = explained / (explained + residual)
    assert np.median(fit.r2().draws[:, 0] / share) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("family", ["binomial", "ordinal"])
def test_icc_of_a_chance_has_the_logistic_variance(fits, family):
    between = fits[family].draws["sd(Intercept|site)"].ravel() ** 2
    np.testing.assert_allclose(
        fits[family].icc().draws[:, 0], between / (between + np.pi**2 / 3), 1e-6
    )


def test_icc_of_counts_with_two_factors(table):
    fit = tl.fit("count ~ (1 | site) + (1 | arm)", table, family="gamma_poisson", ess=100, rng=0)
    draws = {name: values.ravel() for name, values in fit.draws.items()}
    between = np.square([draws["sd(Intercept|site)"], draws["sd(Intercept|arm)"]])
    mean = np.exp(draws["Intercept"] + between.sum(axis=0) / 2)
    noise = np.log(1 + 1 / mean + 1 / draws["shape"])  # Nakagawa et al. (2017), lognormal
    assert fit.icc().index.tolist() == ["site", "arm"]
    np.testing.assert_allclose(fit.icc().draws.T, between / (between.sum(axis=0) + noise))


def test_icc_needs_groups(fits):
    with pytest.raises(tl.InputError, match="needs a group term"):
        fits["gamma_poisson"].icc()


def test_r2_of_a_large_table_has_every_draw_and_is_that_of_all_rows():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2, 100_000))
    data = {"a": x[0], "b": x[1], "y": rng.poisson(np.exp(0.3 * x[0]))}
    fit = tl.fit("y ~ a + b", data, family="poisson", rng=0)
    found = fit.r2().draws[:, 0]
    intercept, *slopes = (fit.draws[name].ravel() for name in ("Intercept", "a", "b"))
    assert len(found) == len(intercept)
    means = np.exp(intercept[:20, None] + np.transpose(slopes)[:20] @ x)
    exact = means.var(axis=1) / (means.var(axis=1) + means.mean(axis=1))
    np.testing.assert_allclose(found[:20], exact, atol=0.03 * found.std())
