"""Distributions that stay exact at extreme parameters."""

lazy from tallies.distributions.base import Distribution
lazy from tallies.distributions.beta import Beta
lazy from tallies.distributions.beta_binomial import BetaBinomial
lazy from tallies.distributions.binomial import Binomial
lazy from tallies.distributions.com_poisson import ComPoisson
lazy from tallies.distributions.continuous import Continuous, Prior
lazy from tallies.distributions.dirichlet import Dirichlet, DirichletMultinomial
lazy from tallies.distributions.discrete import Discrete
lazy from tallies.distributions.gamma import Exponential, Gamma
lazy from tallies.distributions.gamma_poisson import GammaPoisson
lazy from tallies.distributions.hurdle import Hurdle
lazy from tallies.distributions.lkj import LKJ
lazy from tallies.distributions.logistic import Logistic
lazy from tallies.distributions.mixture import Mixture, parse_belief
lazy from tallies.distributions.multinomial import Categorical, Multinomial
lazy from tallies.distributions.normal import HalfNormal, LogNormal, Normal
lazy from tallies.distributions.ordered_beta import OrderedBeta
lazy from tallies.distributions.ordered_logit import OrderedLogit
lazy from tallies.distributions.poisson import Poisson
lazy from tallies.distributions.prior_text import parse_prior
lazy from tallies.distributions.ratings import AdjacentCategory, Cumulative, Sequential
lazy from tallies.distributions.student import HalfStudentT, StudentT
lazy from tallies.distributions.truncated import Truncated

__all__ = [
    "LKJ",
    "AdjacentCategory",
    "Beta",
    "BetaBinomial",
    "Binomial",
    "Categorical",
    "ComPoisson",
    "Continuous",
    "Cumulative",
    "Dirichlet",
    "DirichletMultinomial",
    "Discrete",
    "Distribution",
    "Exponential",
    "Gamma",
    "GammaPoisson",
    "HalfNormal",
    "HalfStudentT",
    "Hurdle",
    "LogNormal",
    "Logistic",
    "Mixture",
    "Multinomial",
    "Normal",
    "OrderedBeta",
    "OrderedLogit",
    "Poisson",
    "Prior",
    "Sequential",
    "StudentT",
    "Truncated",
    "parse_belief",
    "parse_prior",
]
