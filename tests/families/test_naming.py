import pytest

from tallies.errors import InputError
from tallies.families import get_family


@pytest.mark.parametrize(
    ("ours", "names"),
    [
        ("gamma_poisson", "nbinom2 negbinomial NegativeBinomial negative_binomial NB2 NBI"),
        ("gamma_poisson_linear", "nbinom1 NB1 NBII"),
        ("binomial", "bernoulli Binomial binomial()"),
        ("beta_binomial", "betabinomial beta-binomial"),
        ("com_poisson", "compois"),
        ("ordered_beta", "ordbeta"),
        ("ordinal", "cumulative ordered_logistic"),
    ],
)
def test_other_names_lead_to_the_same_model(ours, names):
    assert {get_family(name).name for name in names.split()} == {ours}


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("zero_inflated_poisson", "'poisson' with zero_inflation='1'"),
        ("ZIP", "'poisson' with zero_inflation='1'"),
        ("zinb", "'gamma_poisson' with zero_inflation='1'"),
        ("ZeroInflatedBinomial", "'binomial' with zero_inflation='1'"),
        ("hurdle_negbinomial", "'gamma_poisson' with hurdle='1'"),
        ("truncated_nbinom2", r"'gamma_poisson' with y \| trunc"),
        ("zero_one_inflated_beta", "use 'ordered_beta'"),
        ("quasipoisson", "no likelihood; 'gamma_poisson_linear'"),
        ("possion", "Did you mean 'poisson'"),
        ("negative_binominal", "Did you mean 'gamma_poisson'"),
    ],
)
def test_a_model_that_is_written_otherwise_is_named(name, advice):
    with pytest.raises(InputError, match=advice):
        get_family(name)


LACKING = """hurdle_gamma tpoisson genpoisson nbinom12 gamma
gaussian ordinal_probit zero_inflated_gamma beta_negative_binomial tweedie"""


@pytest.mark.parametrize("name", [*LACKING.split(), "", None, 3])
def test_a_model_that_is_lacking_gets_no_suggestion(name):
    with pytest.raises(InputError, match=r"^tallies has no family \S+ Its families are 'binomial'"):
        get_family(name)
