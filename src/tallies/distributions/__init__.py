"""Distributions that stay exact at extreme parameters."""

from tallies.distributions.base import Distribution
from tallies.distributions.beta import Beta
from tallies.distributions.beta_binomial import BetaBinomial
from tallies.distributions.binomial import Binomial
from tallies.distributions.com_poisson import ComPoisson
from tallies.distributions.continuous import Continuous, Prior
from tallies.distributions.dirichlet import Dirichlet, DirichletMultinomial
from tallies.distributions.discrete import Discrete
from tallies.distributions.gamma import Exponential, Gamma
from tallies.distributions.gamma_poisson import GammaPoisson
from tallies.distributions.hurdle import Hurdle
from tallies.distributions.lkj import LKJ
from tallies.distributions.logistic import Logistic
from tallies.distributions.mixture import Mixture, parse_belief
from tallies.distributions.multinomial import Categorical, Multinomial
from tallies.distributions.normal import HalfNormal, LogNormal, Normal
from tallies.distributions.ordered_beta import OrderedBeta
from tallies.distributions.ordered_logit import OrderedLogit
from tallies.distributions.poisson import Poisson
from tallies.distributions.prior_text import parse_prior
from tallies.distributions.ratings import AdjacentCategory, Cumulative, Sequential
from tallies.distributions.student import HalfStudentT, StudentT
from tallies.distributions.truncated import Truncated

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
