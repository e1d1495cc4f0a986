"""Fits as files of plain data. docs/saving.md describes the format, which is a promise to users."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from tallies.arrays import Floats, consecutive
from tallies.design import Columns, Recipe, rebuild_design
from tallies.distributions import parse_prior
from tallies.errors import InputError
from tallies.families import as_recorded, get_family
from tallies.io import format_1, serialising
from tallies.io.archive import Arrays, FilePath, damaged, read_archive, write_archive
from tallies.regression.layout import Layout
from tallies.regression.parameters import Parameters
from tallies.regression.priors.joint import Statement, TopPrior
from tallies.regression.record import Fitted
from tallies.terms.matrices import TermDraws
from tallies.version import __version__

# The attributes of a fit that JSON holds as they are, with their types.
FACTS: dict[str, type] = {
    "priors": dict,
    "given_priors": dict,
    "notes": tuple,
    "method": str,
    "ess": int,
    "thinning": int,
    "observations": float,
    "prior_only": bool,
    "nodes": int,
}


def save(fit: Fitted, path: FilePath) -> None:
    """See `Fit.save`."""
    recipe, parameters, prior = fit.design.recipe, fit.parameters, fit.top_prior
    table, columns = serialising.table_to_plain(fit.design.table)
    statements = [
        {"distribution": each.distribution.text, "rows": len(each.rows), "logged": each.logged}
        for each in prior.statements
    ]
    manifest = {
        "written_by": f"tallies {__version__}",
        "family": fit.family.name,
        "family_options": fit.family.options,
        "parameters": list(fit.draws),
        **{name: kind(getattr(fit, name)) for name, kind in FACTS.items()},
        "seed": fit.seed,
        "columns": {key: each.names for key, each in _columns(recipe)},
        "model": serialising.recipe_to_plain(recipe),
        "table": table,
        "top_prior": {**vars(prior), "statements": statements},
    }
    arrays = {
        "draws": np.array(list(fit.draws.values())),
        **{f"coefficients/{name}": values for name, values in parameters.coefficients.items()},
        **({} if parameters.cutpoints is None else {"cutpoints": parameters.cutpoints}),
        **{f"effects/{term}": values for term, values in enumerate(parameters.effects)},
        **{f"factors/{term}": values for term, values in enumerate(parameters.factors)},
        **{f"terms/{at}/values": term.values for at, term in enumerate(parameters.terms)},
        **{f"terms/{at}/hyper": term.hyper for at, term in enumerate(parameters.terms)},
        **{f"to_user/{key}": each.to_user for key, each in _columns(recipe)},
        "top_prior": np.vstack(
            [np.column_stack([s.rows, s.shifts]) for s in prior.statements] or [np.empty((0, 1))]
        ),
        **{f"table/{name}": values for name, values in columns.items()},
    }
    write_archive(path, manifest, arrays)


def restore(path: FilePath) -> Fitted:
    """See `tallies.load`."""
    manifest, arrays = read_archive(path)
    try:
        return _record(manifest, arrays)
    except KeyError as error:
        raise damaged(path, f"it lacks {error}") from None
    except serialising.DAMAGE as error:
        raise damaged(path, error) from None


def _record(manifest: Mapping[str, Any], arrays: Arrays) -> Fitted:
    is_format_1 = manifest["version"] == 1
    if is_format_1:
        manifest = format_1.upgraded(manifest)
    family = get_family(manifest["family"], **manifest["family_options"])
    recipe = serialising.recipe_from_plain(manifest["model"], family.support)
    family = as_recorded(family, recipe.support)
    if family.further != recipe.model.further:
        raise InputError("its family does not match its model")
    for key, each in _columns(recipe):
        saved = _floats(arrays, f"to_user/{key}", *each.to_user.shape)
        scale = np.abs(saved).max(axis=1, keepdims=True, initial=0)
        same_units = (np.abs(saved - each.to_user) <= 1e-6 * scale).all()
        if tuple(manifest["columns"][key]) != each.names or not same_units:
            raise InputError("its coefficients do not match its model")

    columns = {
        name.removeprefix("table/"): values
        for name, values in arrays.items()
        if name.startswith("table/")
    }
    facts = {name: kind(manifest[name]) for name, kind in FACTS.items()}
    names = [str(name) for name in manifest["parameters"]]
    _, chains, length = arrays["draws"].shape
    draws = _floats(arrays, "draws", len(names), chains, length)
    design = rebuild_design(recipe, serialising.table_from_plain(manifest["table"], columns))
    return Fitted(
        family=family,
        design=design,
        top_prior=format_1.top_prior(family, design, manifest)
        if is_format_1
        else _top_prior(manifest["top_prior"], arrays, Layout(family, recipe)),
        draws=dict(zip(names, draws, strict=True)),
        parameters=_parameters(recipe, arrays, len(family.cutpoint_names(recipe.levels or ()))),
        seed=None if manifest.get("seed") is None else int(manifest["seed"]),
        **facts,
    )


def _top_prior(plain: Mapping[str, Any], arrays: Arrays, layout: Layout) -> TopPrior:
    entries, weight = plain["statements"], plain["level_weight"]
    sizes = [int(entry["rows"]) for entry in entries]
    numbers = _floats(arrays, "top_prior", sum(sizes), layout.own.shape[1] * bool(sizes) + 1)
    parts = (numbers[span] for span in consecutive(sizes))
    statements = (
        Statement(parse_prior(x["distribution"]), part[:, :-1], part[:, -1], bool(x["logged"]))
        for x, part in zip(entries, parts, strict=True)
    )
    weight = None if weight is None else float(weight)
    return TopPrior(tuple(statements), weight, bool(plain.get("levels_alike")))


def _parameters(recipe: Recipe, arrays: Arrays, cutpoints: int) -> Parameters:
    count = len(arrays["coefficients/mean"])
    shapes = [(len(term.columns.names), len(term.labels)) for term in recipe.groups]
    return Parameters(
        {
            name: _floats(arrays, f"coefficients/{name}", count, len(columns.names))
            for name, columns in recipe.columns.items()
        },
        _floats(arrays, "cutpoints", count, cutpoints) if cutpoints else None,
        tuple(_floats(arrays, f"effects/{at}", count, *shape) for at, shape in enumerate(shapes)),
        tuple(
            _floats(arrays, f"factors/{at}", count, width, width)
            for at, (width, _) in enumerate(shapes)
        ),
        tuple(
            TermDraws(
                _floats(arrays, f"terms/{at}/values", count, term.size),
                _floats(arrays, f"terms/{at}/hyper", count, len(term.parameter_names)),
                np.arange(count),
            )
            for at, term in enumerate(recipe.terms)
        ),
    )


def _columns(recipe: Recipe) -> Iterator[tuple[str, Columns]]:
    """The columns of each linear predictor by its name, and of each group term by its number."""
    yield from recipe.columns.items()
    yield from ((str(at), term.columns) for at, term in enumerate(recipe.groups))


def _floats(arrays: Arrays, name: str, *shape: int) -> Floats:
    array = arrays[name]
    if array.dtype.kind != "f" or array.shape != shape or np.isnan(array).any():
        raise InputError(f"{name} is not an array of numbers of the shape {shape}")
    return array
