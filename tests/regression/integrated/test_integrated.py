"""Groups that are integrated out, against dense grids and against sampling their effects."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, log_expit, logsumexp, softmax

import tallies as tl
from tallies.design import build_design
from tallies.families import get_family
from tallies.inference.density import GRADIENT, VALUE
from tallies.regression.integrated import search
from tallies.regression.integrated.bundles import Patterns
from tallies.regression.integrated.posterior import Integrated, MarginalPosterior
from tallies.regression.integrated.surrogate import Surrogate, Variables, shapes
from tallies.regression.model import Model


def users(groups, sd, most=5, seed=0):
    rng = np.random.default_rng(seed)
    g = np.repeat(np.arange(groups), rng.integers(1, most + 1, groups))
    x = rng.integers(2, size=len(g))
    y = rng.binomial(1, expit(x - 1 + rng.normal(0, sd, groups)[g]))
    return pd.DataFrame({"g": g, "x": x, "y": y})


def by_group(data, intercept, slope, effects):
    """Each group's log likelihood at each of some effects."""
    eta = (intercept + slope * data["x"].to_numpy())[:, None] + effects
    by_row = log_expit(np.where(data[["y"]].to_numpy(), eta, -eta))
    return np.add.reduceat(by_row, np.flatnonzero(np.diff(data["g"], prepend=-1)))


def marginal(formula, table, name, **options):
    family = get_family(name, **options)
    design = build_design(formula, table, outcome=family.support, further=family.further)
    model = Model(design, family, None)
    bundles = Patterns.of(design.rows).bundles(family, design.recipe)
    hyper = np.concatenate([each.start(-0.5) for each in model.covariances])
    point = np.append(hyper, model.posterior.coordinates.free(model.start()))
    likelihood = Integrated(model.layout, bundles, 16, [None] * len(bundles))
    target = MarginalPosterior(model.posterior, model.covariances, likelihood)
    natural, root = target.arguments(point[None])
    anchored = likelihood.anchored_by(model.layout.parameters(natural), root)
    return MarginalPosterior(model.posterior, model.covariances, anchored), point, model


@pytest.mark.parametrize(
    ("formula", "name", "options"),
    [
        ("counts ~ x + (1 | room)", "gamma_poisson", {"zero_inflation": "kind"}),
        ("counts ~ x + (1 | room)", "gamma_poisson", {"dispersion": "(1 | room)"}),
        ("successes | trials(n) ~ x + (1 + x | room)", "binomial", {"link": "probit"}),
        ("ratings ~ x + (1 + x || room)", "ordinal", {}),
        ("ratings ~ kind + (1 | room)", "ordinal", {"dispersion": "x"}),
    ],
)
def test_the_slopes_are_the_derivatives(formula, name, options, table):
    target, point, model = marginal(formula, table, name, **options)
    rng = np.random.default_rng(0)
    points, direction = point + rng.normal(0, 0.1, (3, len(point))), rng.normal(size=len(point))
    variables = Variables.of(model, model.covariances)
    x, terms = variables(*target.arguments(points)), next(shapes(variables))
    polynomial = Surrogate(
        variables, x[0], np.eye(len(x[0])), 9, terms, rng.normal(size=len(terms))
    )
    for each, slack in (target, 0.05), (replace(target, likelihood=polynomial), 1e-5):
        up, down = (each.density(points + step * direction, VALUE)[0] for step in (1e-5, -1e-5))
        along = each.density(points, GRADIENT)[1] @ direction
        assert (up - down) / 2e-5 == pytest.approx(along, rel=2e-3, abs=slack)
    slopes = rng.normal(size=x.shape)
    assert variables.slopes(x, *variables.pullback(x, slopes)) == pytest.approx(slopes)


@pytest.mark.parametrize(("sd", "groups"), [(0.1, 400), (1, 400), (5, 400), (16, 3000)])
def test_the_posterior_is_that_on_a_dense_grid(sd, groups, assert_quantiles):
    data = users(groups, sd).assign(x=0)
    priors = {"Intercept": "Normal(0, 3)", "sd": "HalfNormal(4)"}
    fit = tl.fit("y ~ (1 | g)", data, family="binomial", priors=priors, rng=0)
    assert fit.nodes
    (events, size), count = np.unique(
        data.groupby("g")["y"].agg(["sum", "size"]).T, axis=1, return_counts=True
    )
    scores = np.linspace(-7, 7, 281)
    intercept = np.linspace(-2.5, 1.5, 241)
    sds = (np.arange(200) + 0.5) * (sd + 0.6) / 100
    joint = np.empty((len(sds), len(intercept)))
    for at, each in enumerate(sds):
        eta = intercept[:, None, None] + each * scores
        log = events[:, None] * eta + size[:, None] * log_expit(-eta) - scores**2 / 2
        joint[at] = logsumexp(log, axis=2) @ count - each**2 / 32 - intercept**2 / 18
    assert_quantiles(fit.draws["Intercept"], intercept, logsumexp(joint, axis=0))
    assert_quantiles(fit.draws["sd(Intercept|g)"], sds, logsumexp(joint, axis=1))


@pytest.mark.parametrize("terms", ["(1 + x | g)", "(1 | g/pair)", "(1 | g:pair) + (1 | g)"])
def test_the_posterior_and_the_effects_are_those_that_sampling_gives(terms, monkeypatch):
    rng, g, pair = np.random.default_rng(0), np.arange(700) // 10, np.arange(700) // 2
    x, effects = rng.normal(3, 1, 700), rng.normal(0, [[0.7], [0.4]], (2, 70))[:, g]
    eta = effects[0] + (effects[1] * (x - 3) if "x" in terms else rng.normal(0, 0.8, 350)[pair])
    data = {"g": g, "pair": pair, "x": x, "y": rng.poisson(np.exp(eta))}
    ours = tl.fit(f"y ~ x + {terms}", data, family="poisson", ess=4000, rng=0)
    monkeypatch.setattr(search, "FEW_GROUPS", 100)
    sampled = tl.fit(f"y ~ x + {terms}", data, family="poisson", ess=4000, rng=0)
    assert ours.nodes > sampled.nodes == 0
    for table in (tl.Fit.summary, tl.Fit.group_effects):
        expected = table(sampled)
        off = (table(ours) - expected)[["lower", "median", "upper"]].div(expected["sd"], axis=0)
        assert np.sqrt((off**2).mean()).max() < 0.12
    totals = [fit.predict().draws.sum(axis=1) for fit in (ours, sampled)]
    assert totals[0].std() == pytest.approx(totals[1].std(), rel=0.08)


def test_very_many_groups_are_summarised_exactly_and_saved_whole(tmp_path):
    data = users(70_000, 2, most=3)
    fit = tl.fit("y ~ x + (1 | g)", data, family="binomial", rng=0)
    table, few = fit.group_effects(0.999), data[data["g"] < 40]
    grid, mass = np.linspace(-14, 14, 2801), 0
    for intercept, slope, sd in np.reshape(list(fit.draws.values()), (3, -1)).T[::20]:
        log = by_group(few, intercept, slope, grid) + stats.norm.logpdf(grid, 0, sd)
        mass = mass + softmax(log, axis=1)
    below = (mass.cumsum(axis=1) - mass / 2) / mass.sum(axis=1, keepdims=True)
    exact = np.array([np.interp([0.5, 0.0005, 0.9995, 0.025], each, grid) for each in below])
    assert table.iloc[:40, :3].to_numpy() == pytest.approx(exact[:, :3], abs=0.02)
    drawn = np.quantile(fit.parameters.effects[0][:, 0, :40], 0.025, axis=0)
    assert np.std((drawn - exact[:, 3]) / table["sd"].iloc[:40]) < 0.06  # as for 2,000 draws

    small = tl.fit("y ~ x + (1 | g)", users(2500, 1), family="binomial", ess=100, rng=0)
    sent = pickle.loads(pickle.dumps(small))
    small.save(tmp_path / "fit")
    for other in (sent, tl.load(tmp_path / "fit")):
        pd.testing.assert_frame_equal(other.group_effects(), small.group_effects())
        np.testing.assert_array_equal(other.predict().draws, small.predict().draws)


@pytest.mark.parametrize(("mean", "is_rough"), [(3, True), (3e6, False)])
def test_single_precision_is_used_only_where_it_is_accurate(mean, is_rough, monkeypatch):
    rng, g, verdicts = np.random.default_rng(0), np.arange(120) // 3, []
    x = rng.normal(size=120)
    data = {"g": g, "x": x, "y": rng.poisson(mean * np.exp(0.2 * x + rng.normal(0, 0.5, 40)[g]))}
    holds = search.Integration._rounding_holds
    monkeypatch.setattr(
        search.Integration, "_rounding_holds", lambda *x: verdicts.append(holds(*x)) or verdicts[-1]
    )
    fit = tl.fit("y ~ x + (1 | g)", data, family="poisson", rng=0)
    assert fit.nodes
    assert all(verdicts) == is_rough
    slope = fit.summary().loc["x"]
    assert abs(slope["median"] - 0.2) < 3 * slope["sd"] < 0.5 / mean**0.5


@pytest.mark.parametrize("terms", ["(1 | g)", "(1 | g) + (1 | nest)"])
def test_a_sketch_of_the_groups_leads_to_the_same_posterior(terms, monkeypatch):
    data = users(3000 if terms == "(1 | g)" else 1000, 1.5).eval("nest = g // 4")
    monkeypatch.setattr(search, "SKETCH_GROUPS", 50)
    data["x"] += np.random.default_rng(0).normal(size=len(data))
    summaries = []
    for rows in (500, 10**9):
        monkeypatch.setattr(search, "SKETCH_ROWS", rows)
        summaries.append(tl.fit(f"y ~ x + {terms}", data, family="binomial", rng=0).summary())
    off = (summaries[0] - summaries[1])[["median", "sd"]].div(summaries[1]["sd"], axis=0)
    assert off.abs().max(axis=None) < 0.1


def test_a_false_peak_of_a_polynomial_is_not_sampled(monkeypatch):
    """The peak appears only once the polynomial has passed its checks."""
    data, refined, call = users(300, 1), search.Integration.refined, search.Surrogate.__call__

    def sds():
        fit = tl.fit("y ~ x + (1 | g)", data, family="binomial", rng=0)
        return np.quantile(fit.draws["sd(Intercept|g)"], [0.5, 0.975])

    def peaked(self, natural, root, need):
        value, *slopes = call(self, natural, root, need)
        return value + 2.5 * (root[:, 0, 0] > right[1]), *slopes

    def spoilt(*arguments):
        found = refined(*arguments)
        monkeypatch.setattr(search.Surrogate, "__call__", peaked)
        return found

    right = sds()
    monkeypatch.setattr(search.Integration, "refined", spoilt)
    assert sds() == pytest.approx(right, abs=0.04)


def test_the_arm_where_row_effects_take_over_the_spread_has_its_mass():
    """With no coefficient to speak of, the posterior of the two spreads is a double sum."""
    rng = np.random.default_rng(1)
    y = rng.poisson(rng.gamma(3, np.exp(rng.normal(2.5, 0.8, 100)) / 3))
    priors = {"Intercept": "Normal(2.5, 0.001)", "sd": "Exponential(1)", "shape": "Gamma(2, 0.5)"}
    data = {"y": y, "row": np.arange(100)}
    fit = tl.fit("y ~ (1 | row)", data, family="gamma_poisson", priors=priors, rng=0)
    sds, logs, effects = (
        np.arange(0.02, 1.6, 0.04),
        np.arange(-0.45, 4, 0.1),
        np.arange(-6, 6, 0.02),
    )
    normal, shapes = softmax(-((effects[:, None] / sds) ** 2) / 2, axis=0), np.exp(logs)
    masses = (stats.nbinom.pmf(y[:, None], k, k / (k + np.exp(2.5 + effects))) for k in shapes)
    log = np.array([np.log(each @ normal).sum(axis=0) - sds for each in masses])
    exact = softmax(logsumexp(log, axis=1) + 2 * logs - shapes / 2)
    for edge in (1.5, 2, 2.5):
        share = exact[logs > edge].sum()
        found = np.mean(np.log(fit.draws["shape"]) > edge)
        assert found == pytest.approx(share, abs=3.5 * np.sqrt(share / 2000))


@pytest.mark.parametrize(("term", "patterns"), [("1", 1), ("rw(t)", 8), ("s(t, k=5)", 8)])
def test_groups_are_identical_only_if_their_other_terms_are(term, patterns):
    data = {"y": np.ones(40), "g": np.arange(40), "t": np.arange(40) % 8}
    design = build_design(f"y ~ {term} + (1 | g)", data, outcome=get_family("poisson").support)
    assert len(Patterns.of(design.rows).sizes) == patterns
