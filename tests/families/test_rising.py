import mpmath
import numpy as np
import pytest

from tallies.families.rising import Rising


@pytest.mark.parametrize("draws", [1, 400])
@pytest.mark.parametrize("largest", [1e8, 1e15])
@pytest.mark.parametrize("most", [0, 1, 32, 33, 500])
def test_every_route_agrees_with_mpmath(draws, largest, most):
    rng = np.random.default_rng(most)
    counts = np.minimum(rng.permutation(np.r_[0:36, 500]), most).astype(float)
    base = np.exp(rng.uniform(np.log(1e-12), np.log(largest), (draws, len(counts))))
    base[0, counts.argmax()] = largest
    with mpmath.workdps(50):
        pairs = [(mpmath.mpf(a), int(k)) for a, k in zip(base[0], counts, strict=True)]
        logs = [float(mpmath.log(mpmath.rf(a, k))) for a, k in pairs]
        slopes = [float(sum(a / (a + j) for j in range(k))) for a, k in pairs]
    rising = Rising(counts)
    assert rising.log(base)[0] == pytest.approx(logs, rel=1e-10, abs=1e-10)
    assert rising.slope(base)[0] == pytest.approx(slopes, rel=1e-10, abs=1e-10)
