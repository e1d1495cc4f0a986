"""A fitted model, with a one-line method for each answer."""

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

from tallies.arrays import Seed
from tallies.regression import display, summary
from tallies.regression.record import Fitted

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from tallies.answers.check.checks import Check
    from tallies.answers.loo.cross_validation import Loo
    from tallies.answers.marginal.effects import Effect
    from tallies.answers.predict.prediction import Prediction


class Fit(Fitted):
    """A checked posterior, from `fit`; or draws from the prior, from `simulate_prior`.

    Its attributes are those of `Fitted`.
    """

    @classmethod
    def of(cls, record: Fitted) -> "Fit":
        return cls(**vars(record))

    def summary(self, mass: float = 0.95) -> "pd.DataFrame":
        """Each parameter's `median`, `lower`, `upper`, `mean`, `sd`, `ess` and `rhat`.

        `lower` and `upper` bound the equal-tailed interval that holds `mass`. `mean` and `sd`
        are missing where a tail is too heavy to estimate them.
        """
        return summary.parameter_table(self.draws, mass)

    def group_effects(self, mass: float = 0.95) -> "pd.DataFrame":
        """Each group's departure from the typical one, with the columns of `summary`.

        The index is (`factor`, `group`, `term`), under the data's own labels.
        """
        return summary.group_table(self.design.recipe.groups, self.parameters, mass)

    def predict(
        self, data: Any = None, kind: str = "mean", groups: str = "own", *, rng: Seed = None
    ) -> "Prediction":
        """Predict for new rows, as `.draws` or a `.summary()` under the input's index.

        Args:
            data: A table with the predictors and any exposure; by default, the fitted one. A row
                that lacks a predictor gets missing values.
            kind: `"mean"` for the success probability, the expected count or each level's
                probability. `"outcome"` simulates outcomes, and needs the trials too.
            groups: `"own"` uses each group's effects, and draws them for a new label.
                `"typical"` sets them to zero, and `"population"` averages over them; neither
                needs the group columns.
            rng: A seed or a NumPy Generator, for outcomes and new groups.
        """
        from tallies.answers.predict.prediction import predict

        return predict(self, data, kind, groups, rng)

    def effect(
        self,
        variable: str,
        values: Sequence[Any] | None = None,
        by: str | Sequence[str] | None = None,
        scale: str = "difference",
        groups: str | None = None,
    ) -> "Effect":
        """The change in the mean when one variable changes, averaged over the observed rows.

        Each trial, or each observation, counts once, and keeps its other values.

        Args:
            variable: A column that the model uses.
            values: The value to start from, then one or more to compare with it. By default, each
                level is compared with the first, a two-valued number goes from low to high, and
                any other number rises by one step, centred on each row's value. The step is one
                unit, or the largest power of ten that the data span if they span less.
            by: One or more of the model's columns, within whose values to average apart.
            scale: `"difference"` or `"ratio"` of the two averages.
            groups: `"own"`, `"typical"` or `"population"`, as in `predict`. By default, the
                population of each factor over which the variable's slope varies, so that the
                answer holds beyond the observed groups; and each row's own group otherwise.
        """
        from tallies.answers.marginal.effects import effect

        return effect(self, variable, values, by, scale, groups)

    def check(self, *, rng: Seed = 0) -> "Check":
        """Compare the data with tables simulated from the fit, and name each misfit.

        Every fit is checked for its mean, for patterns in its residuals by each predictor and
        grouping factor, and for likeness of neighbouring rows or times. Counts and successes are
        also checked for spread, zeros and extremes; ratings for the shares of their levels, and
        for proportional odds in each coefficient.
        """
        from tallies.answers.check.checks import check

        return check(self, rng)

    def loo(self, *, rng: Seed = 0) -> "Loo":
        """Leave-one-out cross-validation, by Pareto-smoothed importance sampling.

        A row of weight w counts as w rows. Where importance sampling fails for a few rows, the
        model is refitted without each; `rng` seeds those fits.
        """
        from tallies.answers.loo.cross_validation import loo

        return loo(self, rng)

    def plot(
        self,
        kind: str = "estimates",
        variable: str | Sequence[str] | None = None,
        *,
        by: str | None = None,
        groups: str | None = None,
        ax: "Axes | None" = None,
    ) -> "Figure":
        """Draw the fit, with 95% intervals.

        Args:
            kind: `"estimates"`, `"prior"` (beside the posterior) or `"trace"`, of the parameters;
                `"effect"` of a predictor, over the data; `"levels"`, the probabilities of
                ratings; `"groups"`, the group effects; or `"check"`, observed against simulated.
            variable: The predictor, for `"effect"` and `"levels"`; the factor, for `"groups"`;
                or one or more parameters, each by its name or a word in it, such as `"sd"`.
            by: A second variable, for whose values `"effect"` and `"levels"` are drawn apart.
            groups: Whom those two describe, as in `effect`.
            ax: The axes to draw on, for a figure of one panel.
        """
        from tallies.plots.fits import plot_fit

        return plot_fit(self, kind, variable, by, groups, ax)

    def report(
        self, path: str | PathLike[str], *, command: str | None = None, groups: str | None = None
    ) -> None:
        """Write the findings, figures, checks and priors as one self-contained HTML file.

        Args:
            path: The file to write. It is replaced only once the report is whole.
            command: What the report shows as the way to reproduce it; by default, a call to `fit`.
            groups: Whom the findings and their figures describe, as in `effect`.
        """
        from tallies.report.page import write_report

        write_report(self, path, command, groups)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fit, with the columns that it used, to one file for `tallies.load`."""
        from tallies.io.saving import save

        save(self, path)

    def to_datatree(self, *, pointwise: bool = True, rng: Seed = 0) -> "xr.DataTree":
        """The fit as ArviZ 1.x reads it. It needs the extra `tallies[arviz]`.

        Args:
            pointwise: Whether to include the groups that have an entry for each observation:
                `log_likelihood`, `posterior_predictive` and `observed_data`.
            rng: A seed or a NumPy Generator, for the simulated outcomes.
        """
        from tallies.io.datatree import to_datatree

        return to_datatree(self, pointwise, rng)

    def __repr__(self) -> str:
        return display.as_text(self)

    def _repr_html_(self) -> str:
        return display.as_html(self)
