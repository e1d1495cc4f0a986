"""`tallies elicit`."""

import click

import tallies as tl
from tallies.cli import beliefs, options
from tallies.cli.command import Command
from tallies.cli.deciding import ShareType
from tallies.cli.output import Answer, Output
from tallies.cli.table import OutputTable


@click.command(cls=Command, short_help="Turn what you believe into a prior.")
@click.argument("distribution", type=click.Choice(["beta", "gamma"], False), default="beta")
@click.option(
    "--lower", type=ShareType(), metavar="X", help="The lower end of the plausible range."
)
@click.option("--upper", type=ShareType(), metavar="X", help="Its upper end.")
@options.mass
@click.option("--mode", type=ShareType(), metavar="X", help="The likeliest value.")
@click.option("--mean", type=ShareType(), metavar="X", help="The mean, in place of the mode.")
@click.option("--quantiles", metavar="P=X,P=X", help="Quantiles, in place of a range.")
@options.plot
@options.output
def elicit(
    distribution: str,
    lower: float | None,
    upper: float | None,
    mass: float,
    mode: float | None,
    mean: float | None,
    quantiles: str | None,
    output: Output,
) -> None:
    """Find the prior that says what you believe: a beta for a proportion (the default), or a
    gamma for a rate.

    \b
    Examples:
      tallies elicit --lower 0.05 --upper 0.45 --mode 0.25
      tallies elicit gamma --lower 2 --upper 10 --mass 0.9 --plot prior.png
      tallies elicit --quantiles 0.1=0.02,0.5=0.05,0.9=0.1
    """
    if quantiles is None and None in (lower, upper):
        raise click.UsageError("Give --lower and --upper, or --quantiles.")
    kind = tl.Beta if distribution == "beta" else tl.Gamma
    asked = None if quantiles is None else _parse_quantiles(quantiles)
    prior = kind.elicit(lower, upper, mass, mode=mode, mean=mean, quantiles=asked)
    row = {"distribution": prior.text, **prior.parameters, **beliefs.summary(prior, mass)}
    targets = [target._asdict() for target in prior.targets]
    output.write(
        Answer(
            text=lambda: [str(prior)],
            table=lambda: OutputTable.of_rows([row]),
            document=lambda: {**beliefs.fields(prior, mass), "mass": mass, "targets": targets},
            figure=prior.plot,
        )
    )


def _parse_quantiles(text: str) -> dict[float, float]:
    pairs = [item.split("=") for item in options.split(text)]
    if any(len(pair) != 2 for pair in pairs):
        raise tl.InputError(f"--quantiles is {text!r}; write it like 0.1=0.02,0.5=0.05,0.9=0.1.")
    quantiles = {
        options.number(p, "--quantiles"): options.number(x, "--quantiles") for p, x in pairs
    }
    if len(quantiles) < len(pairs):
        raise tl.InputError(f"--quantiles is {text!r}; give each probability once.")
    return quantiles
