"""The Python call that makes a fit again."""

from tallies.families.supports.labels import level_values
from tallies.regression.record import Fitted


def python_call(fit: Fitted) -> str:
    """Code that runs as it stands, once `data` is the table, and any `neighbours` the map."""
    recipe = fit.design.recipe
    levels = recipe.support.levels
    options = {
        "family": fit.family.name,
        "levels": level_values(levels).tolist() if levels else None,
        **fit.family.options,
        "priors": dict(fit.given_priors),
        "ess": fit.ess,
    }
    given = [f"{name}={value!r}" for name, value in options.items() if value]
    given += ["neighbours=neighbours"] * any(term.needs_map for term in recipe.terms)
    given += [f"rng={fit.seed}"] * (fit.seed is not None)
    arguments = "".join(f"    {argument},\n" for argument in [repr(fit.formula), "data", *given])
    return f"import tallies as tl\n\nfit = tl.fit(\n{arguments})"
