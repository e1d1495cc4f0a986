"""Every mode that matters is found, and is in the draws in proportion."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, log_expit, logsumexp, softmax

import tallies as tl
from tallies.regression import fitting


def agreeing_and_differing(large, small):
    y = [20_000] * large + [0, 1, 4, 7, 10, 13] * (small // 6)
    return {"y": y, "n": [100_000] * large + [20] * small, "s": range(len(y))}


@pytest.mark.parametrize(("small", "tight"), [(30, True), (240, False)])
def test_the_heavier_of_two_modes_is_found(small, tight):
    data, options = agreeing_and_differing(20, small), {"ess": 200, "rng": 0}
    mixture = tl.fit("y | trials(n) ~ 1", data, family="beta_binomial", **options)
    grouped = tl.fit("y | trials(n) ~ (1 | s)", data, family="binomial", **options)
    assert (np.median(mixture.draws["concentration"]) > 1e4) == tight
    assert (np.median(grouped.draws["sd(Intercept|s)"]) < 0.01) == tight


def test_merged_rows_do_not_hide_a_tight_mode():
    rng, n = np.random.default_rng(1), np.repeat([20, 20_000], 100)
    y = rng.binomial(n, np.append(rng.beta(0.2, 0.8, 100), [0.2] * 100))
    fit = tl.fit("y | trials(n) ~ 1", {"y": y, "n": n}, family="beta_binomial", rng=0)
    assert 2e5 < np.median(fit.draws["concentration"]) < 2e6


def mirrored(rows, seed):
    """Counts rise with x while structural zeros do too, which a falling rate can mimic."""
    rng = np.random.default_rng(seed)
    x = np.round(rng.normal(size=rows) * 4) / 4
    return {"x": x, "y": rng.poisson(np.exp(x - 2.5)) * (rng.random(rows) > expit(2 * x))}


def test_zero_inflation_does_not_settle_on_its_mirror_image():
    for seed in range(1, 13):
        data = mirrored(10_000, seed)
        fit = tl.fit("y ~ x", data, family="poisson", zero_inflation="x", ess=200, rng=0)
        assert np.median(fit.draws["x"]) == pytest.approx(1, abs=0.4)


def test_two_modes_are_drawn_in_proportion_with_a_note():
    data = mirrored(1000, 1)
    fit = tl.fit("y ~ x", data, family="poisson", zero_inflation="x", rng=0)
    x = (data["x"] - data["x"].mean()) / data["x"].std(ddof=1)
    (x, y), count = np.unique([x, data["y"]], axis=1, return_counts=True)
    axes = [np.linspace(*ends, 34) for ends in [(-4.5, -1), (-3, 3), (-6, 3), (-7, 7)]]
    a, b, c, d = (axis[..., None] for axis in np.meshgrid(*axes, indexing="ij", sparse=True))
    sampled, zero = stats.poisson.logpmf(y, np.exp(a + b * x)), c + d * x
    log = (sampled + log_expit(-zero))[..., y > 0] @ count[y > 0]
    for row in np.flatnonzero(y == 0):
        log += count[row] * (
            np.logaddexp(sampled[..., row], zero[..., row]) + log_expit(-zero[..., row])
        )
    prior = stats.t.logpdf(a, 4, np.log(data["y"].mean()), 2.5) + stats.t.logpdf(b, 4, 0, 2.5)
    log += (prior + stats.logistic.logpdf(c) + stats.t.logpdf(d, 4, 0, 2.5))[..., 0]
    falling = softmax(log).sum(axis=(0, 1, 2))[:17].sum()
    assert 0.1 < falling < 0.9
    assert np.mean(fit.draws["zero_inflation:x"] < 0) == pytest.approx(falling, abs=0.035)
    assert "2 separate modes" in fit.notes[-1]
    assert fit.summary()["ess"].min() >= 2000


def test_two_modes_of_a_group_sd_are_weighed_as_quadrature_weighs_them():
    data = agreeing_and_differing(21, 42)
    data["y"][0], data["n"][0] = 13, 20
    fit = tl.fit("y | trials(n) ~ (1 | s)", data, family="binomial", ess=1000, rng=0)
    (y, n), count = np.unique([data["y"], data["n"]], axis=1, return_counts=True)
    centre = np.log(0.25) + np.sinh(np.linspace(-7.5, 7.5, 301)) / 1000
    log_sd = np.linspace(-12, 1.5, 136)
    z = np.sinh(np.linspace(-9, 9, 721)) / 700
    joint = np.empty((len(log_sd), len(centre)))
    for at, sd in enumerate(np.exp(log_sd)):
        # The nodes follow the likelihood where that is the narrower, and else the effects' prior.
        eta = np.log(0.25) + z if sd > 0.01 else centre[:, None] + sd * z[::8]
        weights = stats.norm.logpdf(eta, centre[:, None], sd) + np.log(np.gradient(eta, axis=-1))
        parts = [
            logsumexp(weights + k * eta + m * log_expit(-eta), axis=1)
            for k, m in zip(y, n, strict=True)
        ]
        joint[at] = count @ parts + stats.t.logpdf(sd, 3, 0, 2.5) + np.log(sd)
    joint += stats.t.logpdf(centre, 4, np.log(0.25), 2.5) + np.log(np.gradient(centre))
    tight = softmax(joint)[log_sd < -3].sum()
    assert 0.03 < tight < 0.97
    assert np.mean(fit.draws["sd(Intercept|s)"] < np.exp(-3)) == pytest.approx(tight, abs=0.04)
    spread = fit.parameters.effects[0][:, 0].std(axis=1)
    assert ((spread < 0.05) == (fit.draws["sd(Intercept|s)"].ravel() < 0.05)).all()


def test_a_search_that_overflows_is_passed_over_or_refused(table, monkeypatch):
    climb, calls = fitting.climb_groups, []

    def failing(*arguments, **options):
        calls.append(None)
        if len(calls) > 1:
            raise np.linalg.LinAlgError
        return climb(*arguments, **options)

    monkeypatch.setattr(fitting, "climb_groups", failing)
    options = {"family": "poisson", "ess": 100, "rng": 0}
    assert tl.fit("counts ~ (1 | g)", table, **options).summary()["rhat"].max() <= 1.01
    with pytest.raises(tl.ConvergenceError, match="overflowed"):
        tl.fit("counts ~ (1 | g)", table, **options)
