"""Many proportions or rates, each pulled towards what the others show."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import Any

import pandas as pd
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from tallies.answers.presentation import Shown, figure
from tallies.arrays import Seed, frozen
from tallies.design import Table, columns_used
from tallies.distributions import checks
from tallies.errors import InputError, unknown
from tallies.fitting import fit as fitting
from tallies.fitting.result import Fit
from tallies.regression.notes import NO_OVERDISPERSION
from tallies.shrinkage.items import Items, by_item
from tallies.shrinkage.rates import Counted
from tallies.shrinkage.record import Shrunken
from tallies.tables.inputs import is_dask, notes_on
from tallies.terms import parse_model
from tallies.text import equal_tailed
lazy from tallies.shrinkage.figure import plot_shrinkage
lazy from tallies.shrinkage.report import write_ranking

ITEM_FORMS = ("successes", "rating", "rating, weights")


class Shrinkage(Shrunken, Shown):
    """Each row's rate, given its own data and a prior learned from all rows.

    Attributes:
        table: For every input row, under the input's index: the `raw` rate, and the posterior
            `mean` with an equal-tailed interval from `lower` to `upper`. With `item`, a row
            for each item in the order of its `rank`, which also has its `size`.
        fit: The regression that learned the prior.
        sizes: Each row's trials, exposure or ratings.
        pooled: The mean of the learned prior, averaged over the rows.
        quantity: What the rates are, in words.
        mass: The probability that each interval holds.
        notes: What a reader must know, in plain sentences.
        size_name: What the sizes are.
    """

    def plot(self, ax: Axes | None = None) -> Figure:
        """Draw the raw and the shrunken rates."""
        return plot_shrinkage(self, ax)

    def report(self, path: str | PathLike[str], *, command: str | None = None) -> None:
        """Write the ranking as one self-contained HTML page.

        Args:
            path: The file to write. It is replaced only once the report is whole.
            command: What the report shows as the way to reproduce it.
        """
        write_ranking(self, path, command)

    def _parts(self) -> tuple[str, pd.DataFrame, Iterable[str]]:
        heading = f"Shrunken {self.quantity}, with {equal_tailed(self.mass)}s"
        prior = f"The prior, learned from all rows, has a mean of {figure(self.pooled)}."
        return heading, self.table, [prior, *self.notes]


def shrink(
    data: Any,
    *,
    successes: str | None = None,
    trials: str | None = None,
    events: str | None = None,
    exposure: str | None = None,
    rating: str | None = None,
    item: str | None = None,
    levels: Sequence[Any] | None = None,
    scores: Sequence[float] | Mapping[Any, float] | None = None,
    weights: str | None = None,
    better: str = "higher",
    covariates: str | None = None,
    priors: Mapping[str, Any] | None = None,
    mass: float = 0.95,
    ess: int = 2000,
    rng: Seed = None,
) -> Shrinkage:
    """Estimate every row's proportion or rate, with a prior learned from all rows.

    The rates are taken to come from one beta or gamma distribution, which a `beta_binomial` or
    `gamma_poisson` regression learns. Each row updates it with its own counts, and the
    uncertainty about the distribution is carried into the intervals. A row with no trials or no
    exposure gets the learned prior.

    Args:
        data: A pandas, polars, Arrow or Dask table, or a dict of columns.
        successes: The column of successes; give `trials` with it.
        trials: The column of trials.
        events: The column of counts, for rates.
        exposure: The column of their exposures. Without it, each row has an exposure of 1.
        rating: With `item`, a column of ratings, for each item's expected score.
        item: The column that names the item, where a row is one order or review. The result then
            has a row for each item, from best to worst, and `successes` need no `trials`.
        levels: The ratings from lowest to highest; or [failure, success].
        scores: A number for each level. By default the levels themselves, or else 1, 2, ...
        weights: The column of how many ratings each row stands for.
        better: `"lower"` ranks the lowest item first.
        covariates: The right side of a formula for the prior's mean, such as `"league + age"`.
        priors: Priors for that regression, as in `fit`.
        mass: The probability that each interval holds.
        ess: The regression's effective sample size.
        rng: A seed or a NumPy Generator.
    """
    roles = {"successes": successes, "trials": trials, "events": events, "exposure": exposure}
    roles |= {"rating": rating, "weights": weights}
    mass = checks.mass(mass)
    if better not in ("higher", "lower"):
        raise unknown("value of better", better, ["higher", "lower"])
    if rating is None and (scores is not None or (levels is not None and not (item and successes))):
        raise InputError("levels and scores are for ratings; give rating and item too.")
    if item is not None:
        checks.chosen_form("shrink", (*checks.COUNTED, *ITEM_FORMS), **roles)
        items = by_item(data, {**roles, "item": item}, covariates, levels, scores)
        formula, family = items.counted.model(covariates)
        fit = fitting.fit(formula, items.whole, family=family, priors=priors, ess=ess, rng=rng)
        return _ranked(items, fit, mass, better)
    if rating is not None or better != "higher":
        raise InputError("Ratings and ranks need item, the column that names what each row is of.")
    checks.chosen_form("shrink", checks.COUNTED, **roles)
    outcome, size = ("successes", "trials") if events is None else ("events", "exposure")
    names = [checks.column_name(role, roles[role]) for role in (outcome, size)]
    counted = Counted(str(names[0]), names[1], events is None)
    read = notes_on(data)
    if "`" in counted.quantity:
        counted, data = counted.without_backticks(data, covariates)
    formula, family = counted.model(covariates)
    if is_dask(data) and parse_model(formula).groups:  # each row needs its own group's effect
        data = Table.read(data, columns_used(formula))
    fit = fitting.fit(formula, data, family=family, priors=priors, ess=ess, rng=rng)
    if fit.design.table.weights is None:
        table = counted.shrink_rows(fit, fit.design.table, mass)
    else:
        table = counted.shrink_partitions(fit, data, mass)
    return Shrinkage(
        table.drop(columns=["size", "prior", "incomplete"]),
        fit,
        frozen(table["size"].to_numpy(copy=True)),
        float(table["prior"].mean()),
        counted.quantity,
        mass,
        (*read, *_notes(table, fit)),
        "trials" if counted.proportions else "exposure",
    )


def _ranked(items: Items, fit: Fit, mass: float, better: str) -> Shrinkage:
    found = items.counted.shrink_rows(fit, items.table, mass)
    lowest, rise = items.span
    table = (lowest + rise * found[["raw", "mean", "lower", "upper"]]).assign(size=items.sizes)
    ranks = table["mean"].rank(method="min", ascending=better == "lower", na_option="bottom")
    table = table.assign(rank=ranks.astype(int)).sort_values("rank", kind="stable")
    return Shrinkage(
        table,
        fit,
        frozen(table["size"].to_numpy(copy=True)),
        lowest + rise * float(found["prior"].mean()),
        items.quantity,
        mass,
        (*items.notes, *map(_about_items, _notes(found, fit))),
        items.size_name,
    )


def _about_items(note: str) -> str:
    """The regression's overdispersion is how much the items differ."""
    if not note.startswith(NO_OVERDISPERSION):
        return note
    return "The items differ no more than chance would make them, so their order may be luck."


def _notes(table: pd.DataFrame, fit: Fit) -> Iterable[str]:
    estimated, incomplete = table["mean"].notna(), table["incomplete"]
    for rows, sentence in [
        (estimated & (table["size"] == 0), "Rows with no trials or exposure get the learned prior"),
        (incomplete, "Rows with a missing value get no estimate"),
        (
            ~estimated & ~incomplete,
            "Rows with no trials or exposure get no estimate where their covariates give no prior, "
            "as with the log of 0, or a level that no row with data has",
        ),
    ]:
        if rows.any():
            yield f"{sentence}: {rows.sum():,} of {len(table):,}."
    yield from (note for note in fit.notes if note not in fit.design.notes)
