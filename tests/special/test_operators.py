import numpy as np
import pytest
from numpy.testing import assert_allclose

from tallies.special.operators import Operator

RNG = np.random.default_rng(0)
EYE = np.eye(251)[:, 1:] * RNG.uniform(1, 2, 250)


@pytest.mark.parametrize(
    "matrix",
    [
        EYE[:9, :5],
        EYE,
        EYE - EYE.mean(axis=0),
        np.vstack([EYE[1:].sum(axis=0), EYE]),
        EYE.cumsum(0),
    ],
    ids=["small", "diagonal", "centred", "a full row", "dense"],
)
def test_products_are_the_matrix_s(matrix):
    operator, (rows, columns) = Operator(matrix), matrix.shape
    left, square = RNG.normal(size=(3, rows)), RNG.normal(size=(columns, columns))
    assert_allclose(operator.forward(square[:3]), square[:3] @ matrix.T, atol=1e-9)
    assert_allclose(operator.back(left), left @ matrix, atol=1e-9)
    assert_allclose(operator.around(square), matrix @ square @ matrix.T, atol=1e-9)
