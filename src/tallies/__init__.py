"""Bayesian analysis of what people count: proportions, counts and ratings."""

# Names load on first use, so that `tallies --help` pays for no numerical library.
from tallies.version import __version__ as __version__
lazy from tallies.answers.loo.comparison import compare_fits
lazy from tallies.beliefs import compare_arms, update
lazy from tallies.datasets import dataset
lazy from tallies.distributions import (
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
lazy from tallies.errors import ConvergenceError, FormulaError, InputError, TalliesError
lazy from tallies.experiments.analysis import experiment
lazy from tallies.experiments.history import historical_prior
lazy from tallies.experiments.planning import plan
lazy from tallies.exploring.explore import explore
lazy from tallies.fitting.each import fit_each
lazy from tallies.fitting.fit import fit, load, simulate_prior
lazy from tallies.fitting.result import Fit
lazy from tallies.io.tables import read_table
lazy from tallies.plots.distributions import plot_distributions
lazy from tallies.plots.updates import plot_likelihood
lazy from tallies.shrinkage.shrink import shrink
lazy from tallies.surveys.survey import survey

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
