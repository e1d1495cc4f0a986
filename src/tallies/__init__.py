"""Bayesian analysis of what people count: proportions, counts and ratings."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tallies.answers.loo.comparison import compare_fits
    from tallies.beliefs import compare_arms, update
    from tallies.datasets import dataset
    from tallies.distributions import (
        LKJ,
        AdjacentCategory,
        Beta,
        BetaBinomial,
        Binomial,
        Categorical,
        ComPoisson,
        Cumulative,
        Dirichlet,
        DirichletMultinomial,
        Exponential,
        Gamma,
        GammaPoisson,
        HalfNormal,
        HalfStudentT,
        Hurdle,
        Logistic,
        LogNormal,
        Mixture,
        Multinomial,
        Normal,
        OrderedBeta,
        OrderedLogit,
        Poisson,
        Sequential,
        StudentT,
        Truncated,
    )
    from tallies.errors import ConvergenceError, FormulaError, InputError, TalliesError
    from tallies.experiments.analysis import experiment
    from tallies.experiments.history import historical_prior
    from tallies.experiments.planning import plan
    from tallies.exploring.explore import explore
    from tallies.fitting.each import fit_each
    from tallies.fitting.fit import fit, load, simulate_prior
    from tallies.fitting.result import Fit
    from tallies.io.tables import read_table
    from tallies.plots.distributions import plot_distributions
    from tallies.plots.updates import plot_likelihood
    from tallies.shrinkage.shrink import shrink
    from tallies.surveys.survey import survey

__version__ = "0.1.0"

__all__ = [
    "LKJ",
    "AdjacentCategory",
    "Beta",
    "BetaBinomial",
    "Binomial",
    "Categorical",
    "ComPoisson",
    "ConvergenceError",
    "Cumulative",
    "Dirichlet",
    "DirichletMultinomial",
    "Exponential",
    "Fit",
    "FormulaError",
    "Gamma",
    "GammaPoisson",
    "HalfNormal",
    "HalfStudentT",
    "Hurdle",
    "InputError",
    "LogNormal",
    "Logistic",
    "Mixture",
    "Multinomial",
    "Normal",
    "OrderedBeta",
    "OrderedLogit",
    "Poisson",
    "Sequential",
    "StudentT",
    "TalliesError",
    "Truncated",
    "compare_arms",
    "compare_fits",
    "dataset",
    "experiment",
    "explore",
    "fit",
    "fit_each",
    "historical_prior",
    "load",
    "plan",
    "plot_distributions",
    "plot_likelihood",
    "read_table",
    "shrink",
    "simulate_prior",
    "survey",
    "update",
]

# Names load on first use, so that `tallies --help` pays for no numerical library.
# Any public name that is not listed here is a distribution.
_HOMES = {
    "ConvergenceError": "errors",
    "Fit": "fitting.result",
    "FormulaError": "errors",
    "InputError": "errors",
    "TalliesError": "errors",
    "compare_arms": "beliefs",
    "compare_fits": "answers.loo.comparison",
    "dataset": "datasets",
    "experiment": "experiments.analysis",
    "explore": "exploring.explore",
    "fit": "fitting.fit",
    "fit_each": "fitting.each",
    "historical_prior": "experiments.history",
    "load": "fitting.fit",
    "plan": "experiments.planning",
    "plot_distributions": "plots.distributions",
    "plot_likelihood": "plots.updates",
    "read_table": "io.tables",
    "shrink": "shrinkage.shrink",
    "simulate_prior": "fitting.fit",
    "survey": "surveys.survey",
    "update": "beliefs",
}

if not TYPE_CHECKING:  # type checkers should still catch a misspelt name

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'tallies' has no attribute {name!r}")
        home = import_module(f"tallies.{_HOMES.get(name, 'distributions')}")
        globals()[name] = getattr(home, name)
        return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
