"""`tallies fit --by`."""

from typing import Any

import tallies as tl
from tallies.cli.output import Answer, Output
from tallies.cli.table import Table


def fit_each(
    formula: str,
    data: Any,
    by: str,
    client: Any | None,
    arguments: dict[str, Any],
    mass: float,
    output: Output,
) -> None:
    """Fit one model for each value of `by`, on the cluster of `client` if there is one."""
    executor = None if client is None else client.get_executor()
    results = tl.fit_each(formula, data, by=by, executor=executor, mass=mass, **arguments)
    table = Table.of_frames([results])
    output.write(Answer(lambda: [table], lambda: table, lambda: {"estimates": table}))
