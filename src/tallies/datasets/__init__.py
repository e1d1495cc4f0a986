"""Small example tables: what each holds, where it comes from and how it is modelled."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

lazy import pandas as pd

from tallies.errors import unknown


@dataclass(frozen=True)
class Example:
    """An example table and a model that suits it.

    Attributes:
        description: What a row is.
        source: The citation, or a statement that the data are simulated.
        formula: The model that `tallies demo` fits.
        family: That model's family.
        effect: The predictor of most interest.
        ordered: The levels, lowest first, of each column that has an order.
    """

    description: str
    source: str
    formula: str
    family: str
    effect: str
    ordered: Mapping[str, tuple[str, ...]] = frozendict()


EXAMPLES = {
    "admissions": Example(
        description="Graduate admissions to Berkeley's six largest departments in 1973.",
        source=(
            "Bickel, Hammel and O'Connell (1975), Sex bias in graduate admissions: data from "
            "Berkeley, Science 187, 398-404."
        ),
        formula="admit | trials(applications) ~ gender + (1 | dept)",
        family="binomial",
        effect="gender",
    ),
    "visits": Example(
        description="Visits to 20 sites over periods of 3 to 14 days, with and without promotion.",
        source="Simulated data.",
        formula="visits ~ promotion + season + offset(log(days)) + (1 | site)",
        family="gamma_poisson",
        effect="promotion",
    ),
    "survey": Example(
        description="Ratings from poor to excellent by 400 customers of 12 stores.",
        source="Simulated data.",
        formula="rating ~ plan + age + (1 | store)",
        family="ordinal",
        effect="plan",
        ordered={"rating": ("poor", "fair", "good", "excellent")},
    ),
}


def dataset(name: str) -> pd.DataFrame:
    """Load an example table.

    | name | columns | source |
    |---|---|---|
    | `admissions` | `dept`, `gender`, `admit`, `applications` | Bickel et al. (1975) |
    | `visits` | `site`, `season`, `promotion`, `days`, `visits` | simulated |
    | `survey` | `rating` (ordered), `plan`, `age`, `store` | simulated |

    Args:
        name: One of the names above.

    Returns:
        A new frame on each call.
    """
    if name not in EXAMPLES:
        raise unknown("data set", name, EXAMPLES)
    types = {
        column: pd.CategoricalDtype(levels, ordered=True)
        for column, levels in EXAMPLES[name].ordered.items()
    }
    return pd.read_csv(Path(__file__).with_name(f"{name}.csv"), dtype=types)
