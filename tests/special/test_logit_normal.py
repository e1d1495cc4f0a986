import mpmath
import numpy as np
import pytest

from tallies.special.logit_normal import logit_normal_mean


def integral(location, sd):
    def integrand(z):
        return mpmath.npdf(z) / (1 + mpmath.exp(-location - sd * z))

    step = -location / sd
    knots = {-40, -6, 0, 6, 40, min(sd, 30), *np.clip([step - 1, step, step + 1], -39, 39)}
    with mpmath.workdps(25):
        return float(mpmath.quad(integrand, sorted(knots)))


@pytest.mark.parametrize("sd", [0.01, 2, 6, 50])
@pytest.mark.parametrize("location", [-30, -2, 0.3, 9])
def test_agrees_with_quadrature_relative_to_its_size(location, sd):
    found = logit_normal_mean(np.array(location, float), np.array(sd**2))
    assert found == pytest.approx(integral(location, sd), rel=1e-4, abs=0)
    assert found == pytest.approx(integral(location, sd), abs=5e-9)
