"""The LKJ prior on correlation matrices."""

from tallies.distributions import checks
from tallies.distributions.parametric import Parametric


class LKJ(Parametric):
    """The prior on a correlation matrix R with density ∝ det(R)^(eta - 1).

    `eta` = 1 is uniform over such matrices, and a larger one favours weaker correlations.
    """

    eta: float

    def __init__(self, eta: float) -> None:
        checked = checks.positive("eta", eta)
        self._set(_parameters={"eta": checked}, eta=checks.single("eta", checked))
