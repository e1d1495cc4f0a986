"""Derivatives of the log posterior, for every family and model form."""

import numpy as np
import pytest

from tallies.design import build_design
from tallies.families import FAMILIES, get_family
from tallies.inference import difference_curvature
from tallies.inference.density import BOTH, GRADIENT, VALUE
from tallies.regression.density import blocks
from tallies.regression.model import Model, climb, climb_groups

GROUPS = [
    "(1 | g)",
    "(1 | g) + (1 | h)",
    "(1 | g/room)",
    "(1 | room) + (1 | person) + (1 | h)",
    "(1 + x | g)",
    "(1 + x || room)",
    "(1 + kind | g) + (1 + x | person)",
]


def model_of(formula, table, name, priors=None, extras=False):
    plain, groups = FAMILIES[name], extras if isinstance(extras, str) else ""
    family = get_family(
        name,
        dispersion=f"x {groups}" if extras and plain.dispersion else None,
        zero_inflation=f"kind {groups}" if extras and plain.has_zero else None,
    )
    design = build_design(formula, table, outcome=family.support, further=family.further)
    return Model(design, family, priors)


def grouped(model):
    hyper = np.concatenate([each.start(0) for each in model.covariances])
    return climb_groups(model, model.start(), hyper).peak


def assert_gradient(found):
    rng, density = np.random.default_rng(0), found.target.density
    points = found.whitening.points(rng.normal(size=(4, len(found.whitening.centre))) / 2)
    direction = rng.normal(size=points.shape)
    up, down = (density(points + step * direction, VALUE)[0] for step in (1e-6, -1e-6))
    along = (density(points, GRADIENT)[1] * direction).sum(axis=1)
    assert (up - down) / 2e-6 == pytest.approx(along, rel=1e-4, abs=1e-4)


@pytest.mark.parametrize("extras", [False, True])
@pytest.mark.parametrize(
    "priors", [None, {"x": "Gamma(2, 3)", "coefficients": "StudentT(3, 0, 1)"}]
)
@pytest.mark.parametrize("name", FAMILIES)
def test_gradient_and_curvature(name, priors, extras, table, left):
    if priors and name == "categorical":
        priors = {"level[2]:x": priors["x"]}
    elif priors and FAMILIES[name].support.has_vectors:
        priors = {"coefficients": priors["coefficients"]}
    model = model_of(f"{left[FAMILIES[name].support.name]} ~ x + kind", table, name, priors, extras)
    found = climb(model.posterior, model.start()).peak
    assert_gradient(found)
    point = found.whitening.centre + 0.05
    numeric = difference_curvature(found.target.density, point)
    for ours, expected in zip(found.target.curvature(point), numeric, strict=True):
        assert ours == pytest.approx(expected, rel=1e-3, abs=1e-2)


@pytest.mark.parametrize("priors", [None, {"x": "Normal(0, 1)"}])
@pytest.mark.parametrize(
    ("terms", "options"),
    [
        ("x", {"name": "ordinal", "link": "cloglog", "dispersion": "x + kind"}),
        ("x + cs(kind)", {"name": "ordinal_sequential", "link": "probit"}),
        ("x + cs(kind + h)", {"name": "ordinal_adjacent"}),
    ],
)
def test_gradient_of_freer_ratings(terms, options, priors, table):
    family = get_family(**options)
    formula = f"ratings ~ {terms} + (1 | g)"
    design = build_design(formula, table, outcome=family.support, further=family.further)
    assert_gradient(grouped(Model(design, family, priors)))


@pytest.mark.parametrize("terms", GROUPS)
@pytest.mark.parametrize("priors", [None, {"sd": "Exponential(1)"}])
@pytest.mark.parametrize("name", ["gamma_poisson", "ordinal"])
def test_gradient_with_groups(name, priors, terms, table, left):
    model = model_of(f"{left[FAMILIES[name].support.name]} ~ x + {terms}", table, name, priors)
    assert_gradient(grouped(model))


@pytest.mark.parametrize("extras", ["+ (1 | g)", "+ (1 + x | room)"])
@pytest.mark.parametrize("terms", ["1", "(1 | g) + (1 | person)"])
def test_gradient_with_groups_in_every_predictor(terms, extras, table):
    assert_gradient(
        grouped(model_of(f"counts ~ x + {terms}", table, "gamma_poisson", None, extras))
    )


@pytest.mark.parametrize("terms", ["(1 | g)", "(1 | g) + (1 | h)", "(1 | room)", "(1 | g/room)"])
def test_group_coordinates_make_the_effects_standard_and_independent(terms, table):
    model = model_of(f"successes | trials(n) ~ x + {terms}", table, "binomial")
    peak = grouped(model)
    target, whitening = peak.target, peak.whitening
    origin = np.zeros(len(whitening.centre))
    precision = difference_curvature(whitening.pull(target.density), origin).precision
    values = np.linalg.eigvalsh(precision[target.hyper :, target.hyper :])
    assert 0.6 < values.min() < values.max() < 1.6


@pytest.mark.parametrize("terms", ["(1 + x | g)", "(1 | room) + (1 | h)"])
def test_gradient_with_a_group_term_for_each_level(terms, table):
    assert_gradient(grouped(model_of(f"kind ~ x + {terms}", table, "categorical")))


def test_blocks_add_up_to_the_whole(table, monkeypatch):
    results = []
    for rows in (1000, 50):
        monkeypatch.setattr(blocks, "BLOCK_ROWS", rows)
        model = model_of("ratings ~ x + (1 | g)", table, "ordinal")
        peak = grouped(model)
        target, whitening = peak.target, peak.whitening
        results.append(np.hstack(target.density(whitening.centre[None] + 0.1, BOTH)[1]))
    assert results[0] == pytest.approx(results[1], abs=1e-4)


@pytest.mark.parametrize("extras", [False, True])
@pytest.mark.parametrize("name", [name for name, each in FAMILIES.items() if each.allows_single])
def test_single_precision_is_close_to_double(name, extras, table, left):
    formula = f"{left[FAMILIES[name].support.name]} ~ x + (1 + x | room) + (1 | h)"
    found = grouped(model_of(formula, table, name, extras=extras))
    white = np.random.default_rng(0).normal(size=(4, len(found.whitening.centre))) / 2
    density = found.whitening.pull(found.target.density)
    pairs = zip(density(white, BOTH._replace(rough=True)), density(white, BOTH), strict=True)
    for single, double in pairs:
        assert 0 < np.abs(single - double).max() < 2e-3
