"""Group terms in the dispersion and the zero inflation."""

import numpy as np
import pytest
from scipy.special import expit

import tallies as tl


@pytest.fixture(scope="module")
def simulated():
    rng, site = np.random.default_rng(0), np.arange(6000) % 30
    truth = {"log_shape": rng.normal(0, 0.8, 30), "zero_inflation": rng.normal(0, 1.5, 30)}
    shape = np.exp(1 + truth["log_shape"][site])
    y = rng.poisson(rng.gamma(shape, 8 / shape))
    y *= rng.random(len(site)) > expit(truth["zero_inflation"][site] - 1.5)
    further = dict.fromkeys(["dispersion", "zero_inflation"], "(1 | site)")
    fit = tl.fit("y ~ 1", {"y": y, "site": site}, family="gamma_poisson", **further, ess=200, rng=0)
    return fit, truth, y


def test_each_predictor_gets_its_own_effects(simulated):
    fit, truth, _ = simulated
    effects = fit.group_effects()["median"]
    for prefix, true in truth.items():
        assert np.median(fit.draws[f"sd({prefix}:Intercept|site)"]) == pytest.approx(
            true.std(), rel=0.2
        )
        assert np.corrcoef(effects.xs(f"{prefix}:Intercept", level="term"), true)[0, 1] > 0.9


def test_the_population_mean_is_that_of_new_groups(simulated):
    fit, _, y = simulated
    mean = fit.predict({"any": [0]}, groups="population").draws.mean()
    assert mean == pytest.approx(y.mean(), rel=0.04)
    assert fit.predict({"any": [0]}, groups="typical").draws.mean() > 1.04 * mean
    for groups in ("own", "population"):
        outcomes = fit.predict({"site": range(100, 200)}, "outcome", groups, rng=0).draws
        assert outcomes.mean() == pytest.approx(mean, rel=0.02)


def test_it_is_checked_reported_and_saved(simulated, tmp_path):
    simulated[0].save(tmp_path / "fit")
    fit = tl.load(tmp_path / "fit")
    assert repr(fit) == repr(simulated[0])
    assert fit.check().passed
    fit.report(tmp_path / "page.html")
    assert "zero_inflation:Intercept" in (tmp_path / "page.html").read_text()


def test_three_groups_with_rare_events_get_the_shapes_that_they_would_get_alone():
    """A row's own information on the shape is often negative, though a group's is not."""
    rng, group = np.random.default_rng(0), np.arange(9000) % 3
    shape = np.array([0.3, 0.6, 1.5])[group]
    data = {"y": rng.poisson(rng.gamma(shape, 0.5 / shape)), "g": [f"g{k}" for k in group]}
    pooled, apart = (
        tl.fit("y ~ g", data, family="gamma_poisson", dispersion=each, rng=0)
        for each in ("(1 | g)", "0 + g")
    )
    assert pooled.method == "importance resampling"
    effects = pooled.parameters.effects[0][:, 0].T + pooled.draws["log_shape:Intercept"].ravel()
    for k, own in enumerate(effects):
        alone = apart.draws[f"log_shape:g[g{k}]"]
        assert np.median(own) == pytest.approx(np.median(alone), abs=0.6 * alone.std())
