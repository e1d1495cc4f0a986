"""Options on how a test is decided, and on which way is better."""

from decimal import Decimal
from typing import Any

import click


def share_of(text: str) -> float:
    """A plain number, or a percentage such as 5%. Anything else is a ValueError."""
    digits = text.strip().removesuffix("%")
    value = float(digits)
    return value if digits == text.strip() else float(Decimal(repr(value)) / 100)


class ShareType(click.ParamType[float]):
    name = "share"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        try:
            return share_of(str(value))
        except ValueError:
            self.fail(f"{value!r} is not a number, such as 0.05 or 5%.", param, ctx)


threshold = click.option(
    "--threshold",
    type=ShareType(),
    help="The probability of being better that makes a winner.  [default: 0.975 for one treatment]",
)
margin = click.option(
    "--margin",
    type=ShareType(),
    default=0.0,
    metavar="GAIN",
    help="The difference that counts as better.  [default: 0]",
)
better = click.option(
    "--better",
    type=click.Choice(["higher", "lower"], case_sensitive=False),
    default="higher",
    show_default=True,
    help="Which way is good.",
)
