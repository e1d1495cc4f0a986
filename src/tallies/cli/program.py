"""The `tallies` program."""

import click
from click.shell_completion import get_completion_class

from tallies.cli.command import Command
from tallies.cli.compare import compare
from tallies.cli.demo import demo
from tallies.cli.elicit import elicit
from tallies.cli.experiment import experiment
from tallies.cli.fit import fit
from tallies.cli.history import history
from tallies.cli.plan import plan
from tallies.cli.predict import predict
from tallies.cli.shrink import shrink
from tallies.cli.survey import survey
from tallies.cli.update import update
from tallies.version import __version__


@click.command(cls=Command)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that makes the Tab key work.

    \b
    Examples, for the shell's start-up file:
      eval "$(tallies completion bash)"
      eval "$(tallies completion zsh)"
      tallies completion fish | source
    """
    script = get_completion_class(shell)
    assert script is not None
    click.echo(script(main, {}, "tallies", "_TALLIES_COMPLETE").source())


@click.group(
    commands=[
        fit,
        predict,
        shrink,
        survey,
        elicit,
        update,
        compare,
        plan,
        experiment,
        history,
        demo,
        completion,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="tallies %(version)s")
def main() -> None:
    """Bayesian answers for what people count: proportions, counts and ratings.

    \b
    Examples:
      tallies demo
      tallies fit trial.csv "cured | trials(patients) ~ dose" --family binomial
      tallies compare old=120/2400 new=151/2380

    Each command's --help has more.
    """
