"""`tallies fit`."""

from dataclasses import replace
from typing import Any

import click

import tallies as tl
from tallies.cli import options
from tallies.cli.command import Command, InputFile, OutputFile, command_line
from tallies.cli.fit_each import answer_for_each
from tallies.cli.output import Answer, Output
from tallies.cli.questions import Questions, questions
from tallies.cli.source import TableFile, cluster
from tallies.cli.table import OutputTable
lazy from tallies.cli.findings import Findings
lazy from tallies.design import columns_used
lazy from tallies.families import FAMILIES, WRAPPERS, Family, get_family

ONE_FIT_ONLY = (
    "check",
    "group_effects",
    "save",
    "report",
    "plot",
    "exponentiate",
    "sensitivity",
    "residuals",
)
NOT_IN_A_REPORT = ("scheduler", "save", "plot", "residuals", "output", "format")


def _families(ctx: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    return [name for name in FAMILIES if name.startswith(start)]


@click.command(cls=Command, short_help="Fit a regression to a table.")
@click.argument("file", type=InputFile())
@click.argument("formula")
@click.option(
    "--family",
    required=True,
    metavar="NAME",
    shell_complete=_families,
    help="Proportions: binomial, beta_binomial. Counts: poisson, gamma_poisson, "
    "gamma_poisson_linear, com_poisson. Shares: beta, ordered_beta. Ratings: ordinal, "
    "ordinal_sequential, ordinal_adjacent. Unordered: categorical, multinomial, "
    "dirichlet_multinomial.",
)
@click.option(
    "--link",
    metavar="NAME",
    help="For proportions and ratings: logit (the default), probit, cloglog.",
)
@click.option(
    "--levels", metavar="A,B,C", help="The outcome's levels; ratings from lowest to highest."
)
@click.option(
    "--neighbours", type=InputFile(), help="For spatial(): a table of the areas that touch."
)
@options.priors
@click.option("--dispersion", metavar="FORMULA", help="Let the extra spread depend on predictors.")
@click.option("--zero-inflation", metavar="FORMULA", help="Model extra zeros; 1 for one chance.")
@click.option("--hurdle", metavar="FORMULA", help="Model a count's zeros apart; 1 for one chance.")
@questions
@click.option("--exponentiate", is_flag=True, help="Give coefficients as odds or rate ratios.")
@click.option("--sensitivity", is_flag=True, help="Show how much each estimate owes to the prior.")
@click.option("--residuals", type=OutputFile(), help="Write each row's residual to this file.")
@click.option("--group-effects", is_flag=True, help="Show how each group differs.")
@click.option("--check", is_flag=True, help="Compare the data with data simulated from the fit.")
@options.report
@options.plot
@click.option("--save", type=OutputFile(), help="Keep the fit, for `tallies predict`.")
@options.output
@options.mass
@options.ess
@options.seed
@click.option("--by", metavar="COLUMN", help="Fit one model for each value of a column.")
@options.scheduler
@options.source
def fit(
    source: TableFile, formula: str, output: Output, questions: Questions, **given: Any
) -> None:
    """Fit a regression of proportions, counts or ratings.

    FILE is CSV, TSV, a workbook or Parquet; - is standard input. In FORMULA, put backticks
    around a name that has spaces, and then single quotes around the whole.

    \b
    Examples:
      tallies fit admissions.csv "admit | trials(applications) ~ gender + (1 | dept)" \\
          --family binomial --effect gender --scale odds_ratio
      tallies fit visits.csv "visits ~ promotion * season" --family poisson \\
          --means promotion --within season --compare pairs
      tallies fit visits.csv "visits ~ promotion + offset(log(days))" \\
          --family gamma_poisson --check --save visits.tallies
      tallies fit survey.xlsx "rating ~ plan + (1 | store)" \\
          --family ordinal --levels poor,fair,good,excellent --report survey.html
    """
    arguments = _model_arguments(given | {"plot": output.plot})
    columns = _columns(formula, given)
    questions.check(columns, bool(given["report"]))
    with cluster(given["scheduler"]) as client:
        data = source.in_parts(columns, for_cluster=client is not None)
        if data is None:
            data = source.read(columns, labels=arguments["levels"] or ())
        if given["by"] is not None:
            executor = None if client is None else client.get_executor()
            results = tl.fit_each(
                formula,
                data,
                by=given["by"],
                executor=executor,
                mass=given["mass"],
                ask=questions,
                **arguments,
            )
            output.write(answer_for_each(results, given["mass"]))
            return
        fitted = tl.fit(formula, data, **arguments)
    fitted = replace(fitted, notes=tuple(dict.fromkeys((*source.notes, *fitted.notes))))
    if given["save"]:
        fitted.save(given["save"])
    answers = questions(fitted)
    findings = Findings(
        fitted,
        given["mass"],
        answers,
        fitted.check() if given["check"] else None,
        fitted.group_effects(given["mass"]) if given["group_effects"] else None,
        fitted.sensitivity() if given["sensitivity"] else None,
        given["exponentiate"],
    )
    answer, shared = findings.answer(), questions.shared(fitted)
    if given["residuals"]:
        table = OutputTable.of_frames([fitted.residuals(rng=given["seed"]).reset_index()])
        Output.choose(None, given["residuals"]).write(
            Answer.of("", table, lambda: {"residuals": table})
        )
    if given["report"]:
        command = command_line(click.get_current_context(), without=NOT_IN_A_REPORT)
        fitted.report(
            given["report"], title=questions.title, effects=answers, command=command, **shared
        )
    drawn = next((each for each in answers if each.name.startswith("means")), fitted)
    output.write(replace(answer, figure=lambda: drawn.plot(labels=shared["labels"])))


def _model_arguments(given: dict[str, Any]) -> dict[str, Any]:
    """The keywords of `tl.fit`, checked as far as they can be before a long read."""
    family = _family(given)
    if given["by"] is not None and any(given[name] for name in ONE_FIT_ONLY):
        named = ", ".join(f"--{name}".replace("_", "-") for name in ONE_FIT_ONLY if given[name])
        raise click.UsageError(f"--by gives one table of estimates. It cannot go with {named}.")
    return {
        "family": given["family"],
        **family.options,
        "ess": given["ess"],
        "levels": None if given["levels"] is None else options.split(given["levels"]),
        "neighbours": given["neighbours"] and _neighbours(given["neighbours"]),
        "priors": options.parse_priors(given["priors"]),
        "rng": given["seed"],
    }


def _neighbours(path: str) -> Any:
    """Areas are labels, so that a code keeps its leading zeros."""
    return tl.read_table(path, columns=dict.fromkeys(tl.read_table(path).columns, "label"))


def _family(given: dict[str, Any]) -> Family:
    formulas = {name: given[name] for name in ("dispersion", *WRAPPERS)}
    return get_family(given["family"], given["link"], **formulas)


def _columns(formula: str, given: dict[str, Any]) -> dict[str, str]:
    """The columns to read, and what each holds."""
    columns: dict[str, str] = {**columns_used(formula, _family(given).further)}
    outcome = next(iter(columns), "")
    if given["levels"] is not None and columns.get(outcome) == "either":
        columns[outcome] = "label"
    if given["by"] is not None:
        columns.setdefault(given["by"], "label")
    return columns
