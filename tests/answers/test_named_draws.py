import numpy as np
import pytest

import tallies as tl


def test_a_group_effect_is_found_by_name_but_not_listed(fits):
    fit = fits["poisson"]
    for term in ("Intercept", "x"):
        draws = fit.draws[f"{term}|site[s3]"]
        assert draws.shape == fit.draws["x"].shape
        expected = fit.group_effects().loc[("site", "s3", term), "median"]
        assert np.median(draws) == pytest.approx(expected)
    assert "x|site[s3]" not in list(fit.draws)
    assert "x|site[s9]" not in fit.draws


def test_only_coefficients_become_ratios(fit):
    plain, ratios = fit.summary(), fit.summary(exponentiate=True)
    names = ratios.attrs["exponentiated"]
    assert "x" in names
    assert not any(name.startswith(("sd(", "cut", "log_", "shape", "conc")) for name in names)
    np.testing.assert_allclose(ratios["upper"][names], np.exp(plain["upper"][names]), rtol=1e-3)
    assert ratios.drop(names).equals(plain.drop(names))


def test_probit_coefficients_are_no_logs():
    fit = tl.fit("y ~ 1", {"y": [0, 1]}, family="binomial", link="probit", ess=100, rng=0)
    with pytest.raises(tl.InputError, match="odds_ratio"):
        fit.summary(exponentiate=True)


def test_a_fit_keeps_a_seed_that_gives_it_again(tmp_path):
    def fitted(rng):
        return tl.fit("y ~ 1", {"y": [2, 5]}, family="poisson", ess=100, rng=rng)

    first = fitted(None)
    first.save(tmp_path / "fit")
    again = fitted(tl.load(tmp_path / "fit").seed)
    np.testing.assert_array_equal(again.draws["Intercept"], first.draws["Intercept"])
    assert fitted(np.random.default_rng(0)).seed is None
