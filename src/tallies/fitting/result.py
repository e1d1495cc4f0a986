"""A fitted model, with a one-line method for each answer."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

lazy import pandas as pd
lazy import xarray as xr
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from tallies.answers.named_draws import NamedDraws, ratio_table
from tallies.answers.observations import require_all_rows
from tallies.arrays import Seed
from tallies.regression import display, summary
from tallies.regression.group_table import group_table
from tallies.regression.record import Fitted
lazy from tallies.answers.check.checks import Check, check
lazy from tallies.answers.estimates.result import Estimates
lazy from tallies.answers.hypothesis import hypothesis
lazy from tallies.answers.loo.cross_validation import Loo, loo
lazy from tallies.answers.marginal.effects import effect
lazy from tallies.answers.marginal.means import means
lazy from tallies.answers.predict.forecast import forecast
lazy from tallies.answers.predict.prediction import Prediction, predict
lazy from tallies.answers.quantity import Asked
lazy from tallies.answers.residuals import residuals
lazy from tallies.answers.sensitivity import sensitivity
lazy from tallies.answers.variance import icc, r2
lazy from tallies.io.datatree import to_datatree
lazy from tallies.io.saving import save
lazy from tallies.plots.fits import plot_fit
lazy from tallies.report.page import ReportRequest, write_report


class Fit(Fitted):
    """A checked posterior, from `fit`; or draws from the prior, from `simulate_prior`.

    Its attributes are those of `Fitted`.
    """

    @classmethod
    def of(cls, record: Fitted) -> Fit:
        return cls(**vars(record))

    def __post_init__(self) -> None:
        super().__post_init__()
        draws = NamedDraws(self.draws, self.design.recipe.groups, self.parameters)
        object.__setattr__(self, "draws", draws)

    def summary(self, mass: float = 0.95, *, exponentiate: bool = False) -> pd.DataFrame:
        """Each parameter's `median`, `lower`, `upper`, `mean`, `sd`, `ess` and `rhat`.

        `lower` and `upper` bound the equal-tailed interval that holds `mass`. `mean` and `sd`
        are missing where a tail is too heavy to estimate them. `exponentiate` gives the
        coefficients as odds or rate ratios, and lists them in `.attrs["exponentiated"]`.
        """
        return (
            ratio_table(self, mass) if exponentiate else summary.parameter_table(self.draws, mass)
        )

    def group_effects(self, mass: float = 0.95) -> pd.DataFrame:
        """Each group's departure from the typical one, with the columns of `summary`.

        The index is (`factor`, `group`, `term`), under the data's own labels.
        """
        if self.design.recipe.groups:
            require_all_rows(self, "group_effects()")
        return group_table(self, mass)

    def predict(
        self,
        data: Any = None,
        kind: str = "mean",
        groups: str = "own",
        *,
        quantity: str = "mean",
        at_least: Any = None,
        scores: Any = None,
        rng: Seed = None,
    ) -> Prediction:
        """Predict for new rows, as `.draws` or a `.summary()` under the input's index.

        Args:
            data: A table with the predictors and any exposure; by default, the fitted one. A row
                that lacks a predictor gets missing values.
            kind: `"mean"` for the success probability, the expected count or each level's
                probability. `"outcome"` simulates outcomes, and needs the trials too.
            groups: `"own"` uses each group's effects, and draws them for a new label.
                `"typical"` sets them to zero, and `"population"` averages over them; neither
                needs the group columns.
            quantity: `"mean"`; `"link"`, the linear predictor; `"zero"`, the probability of a
                zero; or `"score"`, the expected value of `scores`.
            at_least: A rating or a count, for the probability of that or more.
            scores: A number for each level, as a list or a dict. By default, the levels
                themselves if they are numbers, or else 1, 2, ...
            rng: A seed or a NumPy Generator, for outcomes and new groups.
        """
        return predict(self, data, kind, groups, rng, Asked(quantity, at_least, scores))

    def forecast(
        self,
        steps: int,
        kind: str = "mean",
        groups: str = "own",
        *,
        quantity: str = "mean",
        at_least: Any = None,
        scores: Any = None,
        rng: Seed = None,
    ) -> Prediction:
        """`predict` for the `steps` times after the last one, in every series.

        The result's index holds each row's series and time. A model that needs other columns too,
        such as a price or an exposure, says which; give `predict` those rows.
        """
        return forecast(self, steps, kind, groups, rng, Asked(quantity, at_least, scores))

    def means(
        self,
        by: str | Sequence[str] | None = None,
        *,
        at: Mapping[str, Any] | None = None,
        over: str = "rows",
        groups: str | None = None,
        quantity: str = "mean",
        at_least: Any = None,
        scores: Any = None,
        labels: Mapping[str, str] | None = None,
        randomised: str | Sequence[str] | None = None,
    ) -> Estimates:
        """The average outcome with every row set to each combination of some columns' values.

        `quantity`, `at_least` and `scores` are as in `predict`; the rest are as in `effect`.

        Args:
            by: One or more of the model's columns. Without any, the overall average.
            at: A value, or a list of them, for any of the model's columns.
            over: `"rows"` averages over the observed rows. `"balanced"` weights other factors'
                levels equally, and holds numbers at their means.
        """
        return means(
            self, by, at, over, groups, Asked(quantity, at_least, scores), labels, randomised
        )

    def effect(
        self,
        variable: str,
        values: Sequence[Any] | None = None,
        by: str | Sequence[str] | None = None,
        scale: str = "difference",
        groups: str | None = None,
        *,
        compare: str = "first",
        quantity: str = "mean",
        at_least: Any = None,
        scores: Any = None,
        labels: Mapping[str, str] | None = None,
        randomised: bool | str | Sequence[str] = False,
    ) -> Estimates:
        """The change in the mean when one variable changes, averaged over the observed rows.

        Each trial, or each observation, counts once, and keeps its other values. `quantity`,
        `at_least` and `scores` are as in `predict`.

        Args:
            variable: A column that the model uses.
            values: The value to start from, then one or more to compare with it. By default, each
                level is compared with the first, a two-valued number goes from low to high, and
                any other number rises by one step, centred on each row's value. The step is one
                unit, or the largest power of ten that the data span if they span less.
            by: One or more of the model's columns, within whose values to average apart.
            scale: `"difference"`, `"ratio"` or `"odds_ratio"` of the two averages.
            groups: `"own"`, `"typical"` or `"population"`, as in `predict`. By default, the
                population of each factor over which the variable's slope varies, so that the
                answer holds beyond the observed groups; and each row's own group otherwise.
            compare: Each value with the `"first"`, the `"previous"` or the `"mean"`; or `"pairs"`.
                A level called control, placebo or baseline comes first.
            labels: Other names for columns, in sentences and figures.
            randomised: Whether the variable was assigned at random, and so is worded as a cause.
        """
        asked = Asked(quantity, at_least, scores)
        return effect(self, variable, values, by, scale, groups, compare, asked, labels, randomised)

    def hypothesis(self, statement: str | Sequence[str]) -> Estimates:
        """The left side less the right of a statement such as `"a - b > 0"`, or of several.

        It is arithmetic on the names in `draws`, group effects included, in backticks where
        needed. The summary has the `probability` that the statement is true.
        """
        return hypothesis(self, statement)

    def r2(self) -> Estimates:
        """Bayesian R²: the share of the outcome's variance that predictors and groups explain."""
        return r2(self)

    def icc(self) -> Estimates:
        """Each grouping factor's share of the unexplained variance, on the link's scale."""
        return icc(self)

    def residuals(self, *, rng: Seed = None) -> pd.Series:
        """Randomised quantile residuals, which should be standard normal, by the input's index."""
        return residuals(self, rng)

    def sensitivity(self) -> pd.DataFrame:
        """How far each parameter moves if the `prior` or the `likelihood` weighs a little more.

        From 0.05 on, it is sensitive, and `diagnosis` says what that suggests.
        """
        return sensitivity(self)

    def check(self, *, rng: Seed = 0) -> Check:
        """Compare the data with tables simulated from the fit, and name each misfit.

        Every fit is checked for its mean, for patterns in its residuals by each predictor and
        grouping factor, and for likeness of neighbouring rows or times. Counts and successes are
        also checked for spread, zeros and extremes; ratings for the shares of their levels, and
        for proportional odds in each coefficient.
        """
        return check(self, rng)

    def loo(self, by: Any = None, *, rng: Seed = 0) -> Loo:
        """Leave-one-out cross-validation, by Pareto-smoothed importance sampling.

        A row of weight w counts as w rows. The effects of small groups are integrated out. Where
        importance sampling fails for a few rows, the model is refitted without each.

        Args:
            by: Leave out whole groups, to judge predictions for new ones: a column that the model
                uses, or a label for each row of the data.
            rng: A seed or Generator, for any refits.
        """
        return loo(self, by, rng)

    def plot(
        self,
        kind: str = "estimates",
        variable: str | Sequence[str] | None = None,
        *,
        by: str | None = None,
        groups: str | None = None,
        quantity: str | None = None,
        at_least: Any = None,
        scores: Any = None,
        effect: str | None = None,
        steps: int | None = None,
        labels: Mapping[str, str] | None = None,
        ax: Axes | None = None,
    ) -> Figure:
        """Draw the fit, with 95% intervals.

        Args:
            kind: `"estimates"`, `"prior"` (beside the posterior) or `"trace"`, of the parameters;
                `"effect"` of a predictor, over the data; `"levels"`, the probabilities of
                ratings; `"groups"`, the group effects; `"terms"`, each curve, series or map;
                `"forecast"`, the data over time and what follows; `"check"`, observed
                against simulated; `"residuals"`; or `"calibration"`, observed against predicted.
            variable: The predictor, for `"effect"`, `"levels"` and `"residuals"`; the factor, for
                `"groups"`; or parameters, each by its name or a word in it, such as `"sd"`.
            by: A second variable, for whose values `"effect"` and `"levels"` are drawn apart.
            groups: Whom those two describe, as in `effect`.
            quantity: What `"effect"` draws, as in `predict`, with `at_least` and `scores`. For
                `"groups"`, it draws that in each group's own rows, in place of its effect.
            effect: For `"groups"`, a predictor whose effect in each group to draw.
            steps: For `"forecast"`, how many times to go on; `by` gives each series a panel.
            labels: Other names for columns.
            ax: The axes to draw on, for a figure of one panel.
        """
        chosen = {"quantity": quantity, "at_least": at_least, "scores": scores, "effect": effect}
        chosen |= {"variable": variable, "by": by, "groups": groups, "steps": steps}
        return plot_fit(self, kind, labels, ax, **chosen)

    def report(
        self,
        path: str | PathLike[str],
        *,
        title: str | None = None,
        effects: Sequence[Estimates | str] = (),
        labels: Mapping[str, str] | None = None,
        randomised: str | Sequence[str] | None = None,
        groups: str | None = None,
        quantity: str | None = None,
        at_least: Any = None,
        scores: Any = None,
        command: str | None = None,
    ) -> None:
        """Write the findings, figures, checks and priors as one self-contained HTML file.

        Args:
            path: The file to write. It is replaced only once the report is whole.
            title: Its heading.
            effects: What to lead with, in order: results of `effect`, `means`, `hypothesis` or
                `total`, or the names of predictors.
            labels: Other names for columns.
            randomised: The columns that were assigned at random, and so are worded as causes.
            groups: Whom the findings and their figures describe, as in `effect`.
            quantity: What the findings are about, as in `predict`, with `at_least` and `scores`.
                By default the mean, or the mean score of ratings.
            command: What the report shows as the way to reproduce it; by default, a call to `fit`.
        """
        asked = Asked(quantity, at_least, scores)
        write_report(
            self, path, ReportRequest(title, effects, labels, randomised, groups, asked, command)
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fit, with the columns that it used, to one file for `tallies.load`."""
        save(self, path)

    def to_datatree(self, *, pointwise: bool = True, rng: Seed = 0) -> xr.DataTree:
        """The fit as ArviZ 1.x reads it. It needs the extra `tallies[arviz]`.

        Args:
            pointwise: Whether to include the groups that have an entry for each observation:
                `log_likelihood`, `posterior_predictive` and `observed_data`.
            rng: A seed or a NumPy Generator, for the simulated outcomes.
        """
        return to_datatree(self, pointwise, rng)

    def __repr__(self) -> str:
        return display.as_text(self)

    def _repr_html_(self) -> str:
        return display.as_html(self)
