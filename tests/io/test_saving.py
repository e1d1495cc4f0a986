import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tallies as tl
from tallies.regression.fitting import prior_of

FORMAT_1 = Path(__file__).parent / "format_1" / "zero_inflated_groups.tallies"
MODELS = [
    ("visits", "visits ~ scale(days) + season + (1 + days | site)", "gamma_poisson", {}),
    ("visits", "visits ~ bs(days, df=4)", "poisson", {"zero_inflation": "promotion"}),
    (
        "survey",
        "rating ~ plan * poly(age, 2)",
        "ordinal",
        {"priors": {"coefficients": "Normal(0, 1)"}},
    ),
    (
        "admissions",
        "admit | trials(applications) ~ gender",
        "beta_binomial",
        {"dispersion": "gender"},
    ),
]


def rewritten(path, change):
    """A copy of the stored file, after `change` has edited its manifest and members."""
    with zipfile.ZipFile(FORMAT_1) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["manifest.json"])
    change(manifest, members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)
    return path


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize(("name", "formula", "family", "options"), MODELS)
def test_a_loaded_fit_does_all_that_the_original_did(tmp_path, name, formula, family, options):
    data = tl.dataset(name).head(100)
    fit = tl.fit(formula, data, family=family, ess=100, rng=0, **options)
    fit.save(tmp_path / "fit")
    loaded = tl.load(tmp_path / "fit")
    variable = next(iter(fit.design.recipe.variables))
    assert repr(loaded) == repr(fit)
    assert loaded.given_priors == fit.given_priors
    for task in [
        lambda each: each.summary(),
        lambda each: each.predict(kind="outcome", rng=1).summary(),
        lambda each: each.effect(variable).summary(),
        lambda each: each.check().table,
        lambda each: tl.Fit.of(prior_of(each)).summary(),
    ]:
        pd.testing.assert_frame_equal(task(loaded), task(fit))
    one_row = loaded.predict(data.iloc[[7]]).draws[:, 0]
    np.testing.assert_allclose(one_row, fit.predict().draws[:, 7], rtol=1e-10)


def test_only_the_columns_used_are_saved(tmp_path):
    data = {"y": [1, 2, 4], "unused": ["private"] * 3}
    fit = tl.fit("y ~ 1", data, family="poisson", ess=100, rng=0)
    fit.save(tmp_path / "fit")
    assert b"private" not in (tmp_path / "fit").read_bytes()
    assert tl.load(tmp_path / "fit").loo().elpd == fit.loo().elpd


def test_a_prior_stays_a_prior(tmp_path):
    tl.simulate_prior("y ~ x", {"x": [1, 2, 3]}, family="poisson", rng=0).save(tmp_path / "fit")
    assert tl.load(tmp_path / "fit").prior_only


def test_format_1_still_means_what_it_did():
    fit = tl.load(FORMAT_1)
    draws = {name: values.ravel() for name, values in fit.draws.items()}
    new = {"promotion": ["yes"], "days": [7]}
    days = fit.design.table.numbers("days")
    scaled = (7 - days.mean()) / days.std(ddof=1)
    log_rate = draws["Intercept"] + draws["promotion[T.yes]"] + scaled * draws["scale(days)"]
    expected = 7 * np.exp(log_rate) / (1 + np.exp(draws["zero_inflation:Intercept"]))
    np.testing.assert_allclose(fit.predict(new, groups="typical").draws[:, 0], expected)
    assert len(fit.group_effects()) == 3
    assert fit.check().passed


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest, _: manifest.update(version=3), "newer tallies"),
        (lambda manifest, _: manifest.update(format="other"), "not a saved fit"),
        (lambda manifest, _: manifest.update(family="ordinal"), "damaged"),
        (lambda manifest, _: manifest.pop("notes"), "lacks 'notes'"),
        (lambda manifest, _: manifest["model"].update(formula="visits ~ print(days)"), "damaged"),
        (lambda _, members: members.pop("effects/0.npy"), "lacks 'effects/0'"),
        (lambda _, members: members.update({"draws.npy": npy(np.ones(3))}), "damaged"),
        (lambda _, members: members.update({"draws.npy": npy(np.array([{}]))}), "damaged"),
        (lambda _, members: members.update({"to_user/mean.npy": npy(np.eye(3))}), "do not match"),
    ],
)
def test_altered_files_get_clear_errors(tmp_path, change, message):
    with pytest.raises(tl.InputError, match=message):
        tl.load(rewritten(tmp_path / "fit", change))


def test_other_files_get_clear_errors(tmp_path):
    np.savez(tmp_path / "arrays.npz", a=[1])
    (tmp_path / "table.csv").write_text("a,b\n1,2\n")
    (tmp_path / "short").write_bytes(FORMAT_1.read_bytes()[:-200])
    cases = {"arrays.npz": "not a saved", "table.csv": "not a saved", "short": "damaged"}
    for name, message in (cases | {"absent": "Cannot read", ".": "Cannot read"}).items():
        with pytest.raises(tl.InputError, match=message):
            tl.load(tmp_path / name)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.floats(0, 1, exclude_max=True))
def test_a_changed_byte_is_refused_or_harmless(tmp_path_factory, place):
    content = bytearray(FORMAT_1.read_bytes())
    content[int(place * len(content))] ^= 0x55
    path = tmp_path_factory.getbasetemp() / "changed"
    path.write_bytes(content)
    try:
        fit = tl.load(path)
    except tl.InputError:
        return
    np.testing.assert_array_equal(fit.predict().draws, tl.load(FORMAT_1).predict().draws)
