import numpy as np
import pytest
from scipy.special import softmax

from tallies.special.softmax_normal import softmax_normal_mean


@pytest.mark.parametrize(
    "sds", [(0, 0, 0), (0.3, 0.99, 0.1), (1.01, 0, 2), (4, 6, 3), (0.2, 9, 0.2)]
)
def test_it_is_the_integral_over_the_two_differences(sds):
    scores, sds = np.array([0, 1.5, -3.0]), np.array(sds, float)
    root = np.linalg.cholesky(np.diag(sds[1:] ** 2 + 1e-12) + sds[0] ** 2)
    z = np.mgrid[-7:7:301j, -7:7:301j].reshape(2, -1)
    shares = softmax(scores[:, None] + np.vstack([0 * z[0], root @ z]), axis=0)
    expected = np.average(shares, axis=1, weights=np.exp(-(z * z).sum(axis=0) / 2))
    assert softmax_normal_mean(scores, sds) == pytest.approx(expected, abs=1e-4)
