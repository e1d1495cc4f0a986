"""Every link against mpmath, and fits with another link than the default."""

import mpmath as mp
import numpy as np
import pytest
from scipy import stats

import tallies as tl
from tallies.special.links import LINKS, ChanceLink

EXACT = {
    "logit": lambda x: 1 / (1 + mp.exp(-x)),
    "probit": mp.ncdf,
    "cloglog": lambda x: -mp.expm1(-mp.exp(x)) if x < 9 else mp.mpf(1),
}


@pytest.mark.parametrize("name", EXACT)
@pytest.mark.parametrize("eta", [-700.0, -30.0, -2.0, 0.3, 5.0])
def test_tails_and_their_slopes(name, eta):
    link, curve = LINKS[name], EXACT[name]
    with mp.workdps(400):
        logs = [lambda x: mp.log(curve(x)), lambda x: mp.log1p(-curve(x))]
        values, slopes = [float(f(eta)) for f in logs], [float(mp.diff(f, eta)) for f in logs]
    assert np.ravel(link.log_tails(np.array([eta]))) == pytest.approx(values, rel=1e-9, abs=1e-99)
    assert np.ravel(link.tail_slopes(np.array([eta]))) == pytest.approx(slopes, rel=1e-9, abs=1e-99)


@pytest.mark.parametrize("name", EXACT)
@pytest.mark.parametrize("sd", [0.2, 0.99, 1.01, 6])
def test_the_average_over_normal_noise(name, sd):
    for eta in (-9.0, -1.0, 2.0):
        exact = mp.quad(lambda z, eta=eta: EXACT[name](eta + sd * z) * mp.npdf(z), range(-12, 13))
        found = LINKS[name].average(np.array([eta]), np.array([sd**2]))
        assert found == pytest.approx(float(exact), rel=1e-6)


@pytest.mark.parametrize(
    ("link", "slope", "total"), [("probit", 19.73, 293.2), ("cloglog", 22.04, 291.2)]
)
def test_the_flour_beetles(link, slope, total, tmp_path):
    """Bliss's (1935) data, and the estimates in Dobson and Barnett's table 7.4."""
    data = {
        "dose": [1.6907, 1.7242, 1.7552, 1.7842, 1.8113, 1.8369, 1.8610, 1.8839],
        "n": [59, 60, 62, 56, 63, 59, 62, 60],
        "killed": [6, 13, 18, 28, 52, 53, 61, 60],
    }
    tl.fit("killed | trials(n) ~ dose", data, family="binomial", link=link, rng=0).save(
        tmp_path / "f"
    )
    fit = tl.load(tmp_path / "f")
    assert np.median(fit.draws["dose"]) == pytest.approx(slope, abs=0.3)
    assert fit.predict().draws.mean(axis=0) @ data["n"] == pytest.approx(total, abs=1)


def test_a_population_mean_follows_the_link():
    rng = np.random.default_rng(0)
    y = rng.binomial(20, LINKS["probit"].inverse(rng.normal(1.5, 1, 200)))
    data = {"y": y, "g": range(200)}
    fit = tl.fit("y | trials(20) ~ (1 | g)", data, family="binomial", link="probit", ess=200, rng=0)
    mean = fit.predict({"any": [0]}, groups="population").draws.mean()
    assert mean == pytest.approx(y.mean() / 20, abs=0.01)


class FromNoise(ChanceLink):
    """No more than the manual asks of a new link."""

    name = scale = "new"

    def __init__(self, noise):
        self.noise, self.moments = noise, noise.stats()

    def __call__(self, mean):
        return self.noise.ppf(mean)

    def log_density(self, eta):
        return self.noise.logpdf(eta)

    def log_tails(self, eta):
        return self.noise.logcdf(eta), self.noise.logsf(eta)


def test_a_new_link_need_not_be_symmetric():
    noise = stats.gumbel_r()
    lower, upper = np.array([[-np.inf, -2, -1, 1, 40], [0, -1, 3, np.inf, 41]])
    exact = np.append(noise.cdf(upper[:4]) - noise.cdf(lower[:4]), noise.sf(40) - noise.sf(41))
    assert FromNoise(noise).between(lower, upper) == pytest.approx(exact, rel=1e-12, abs=0)


def test_a_new_link_may_have_heavy_tails():
    exact = stats.norm(3, 2).expect(stats.cauchy.cdf)
    found = FromNoise(stats.cauchy()).average(np.array([3.0]), np.array([4.0]))
    assert found == pytest.approx(exact, rel=1e-5)


def test_a_link_that_does_not_suit_the_family_is_refused():
    with pytest.raises(tl.InputError, match="poisson family takes 'log'"):
        tl.fit("y ~ 1", {"y": [1]}, family="poisson", link="probit")
