from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tallies as tl
from tallies.distributions import parse_belief, parse_prior

PRIORS = [
    tl.Normal(-1 / 3, 2.5),
    tl.StudentT(3, 0, 1e-20),
    tl.Logistic(0, 1),
    tl.HalfNormal(1e22),
    tl.HalfStudentT(3, 2.5),
    tl.Exponential(0.1),
    tl.LogNormal(0, 1),
    tl.Gamma(mean=2, sd=0.7),
    tl.Beta.elicit(0.1, 0.3),
    tl.LKJ(2),
]
WORDS = [
    "1",
    "-2",
    "0",
    "1e999",
    "1e-320",
    "1e300",
    ".5",
    "mean=",
    "sd=",
    "mode=",
    "concentration=",
    ",",
    "(",
    " ",
]


@pytest.mark.parametrize("prior", PRIORS, ids=repr)
def test_text_reads_back_exactly(prior):
    assert parse_prior(prior.text) == prior


def test_names_and_keywords():
    assert parse_prior(" half_normal( scale = 2 ) ") == tl.HalfNormal(2)
    assert parse_prior("Beta(mode=0.25, concentration=10)") == tl.Beta(3, 7)
    assert repr(parse_prior("Normal(0.0, sd=2.50)")) == "Normal(0, 2.5)"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Nromal(0, 1)", "Did you mean 'Normal'"),
        ("Normal(0)", r"sd is missing. Write Normal\(mean, sd\)"),
        ("Normal(0, 1, 2)", "too many"),
        ("Normal(0, mean=1)", "twice"),
        ("Normal(0, sigma=1)", "Unknown parameter 'sigma'"),
        ("Normal(0, 1 + 1)", "not a plain number"),
        ("Normal(0, -1)", "sd is -1"),
        ("Normal(0, abs(1))", "Cannot read"),
    ],
)
def test_mistakes_are_explained(text, message):
    with pytest.raises(tl.InputError, match=message):
        parse_prior(text)


CALLS = st.builds(
    lambda prior, words: f"{type(prior).__name__}({''.join(words)})",
    st.sampled_from(PRIORS),
    st.lists(st.sampled_from(WORDS), max_size=6),
)


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.text() | CALLS)
def test_any_text_gives_a_prior_or_our_error(text):
    with suppress(tl.TalliesError):
        prior = parse_prior(text)
        assert parse_prior(prior.text) == prior


def test_a_mixture_is_read_as_it_is_written():
    text = " mixture([Beta(4e+1, 10) , beta(a=1, b=1)], [.8, 2e-1])"
    assert parse_belief(text) == tl.Mixture([tl.Beta(40, 10), tl.Beta(1, 1)], [0.8, 0.2])
    posterior = tl.update(text, successes=5, trials=20).posterior
    assert parse_belief(posterior.text).mean() == pytest.approx(posterior.mean(), rel=1e-14)


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("Mixture(Beta(2, 1), Beta(1, 1))", "and then their weights"),
        ("Mixture([Beta(2, 1), Beta(1, 1)], [1])", "one for each"),
        ("Cauchy(0, 2.5)", r"StudentT\(1,"),
    ],
)
def test_near_misses_get_the_right_spelling(text, fix):
    with pytest.raises(tl.InputError, match=fix):
        parse_belief(text)
