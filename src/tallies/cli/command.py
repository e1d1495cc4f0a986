"""What every command does around its own work: guard the files, and report failures."""

import errno
import os
import shlex
import sys
from collections.abc import Collection
from contextlib import suppress
from itertools import combinations, product
from pathlib import Path
from typing import Any

import click

from tallies.errors import InputError, TalliesError
from tallies.io.atomic import check_writable
from tallies.text import harmless
lazy from tallies.io.tables.parquet import files_in

STANDARD_STREAM = "-"


class InputFile(click.Path):
    """A file that a command reads."""

    def __init__(self) -> None:
        super().__init__(readable=False, allow_dash=True)


class OutputFile(click.Path):
    """A file that a command writes, which must have one of `suffixes` if there are any."""

    def __init__(self, *suffixes: str) -> None:
        super().__init__(readable=False)
        self.name = "file"
        self.suffixes = suffixes

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if value == STANDARD_STREAM and param and param.name != "output":
            self.fail("give the name of a file.", param, ctx)
        if self.suffixes and Path(value).suffix.lower() not in self.suffixes:
            self.fail(f"{value!r} should end in {' or '.join(self.suffixes)}.", param, ctx)
        return str(value)


class BadInput(click.ClickException):
    exit_code = 2


class Command(click.Command):
    """Checks the output files before any work, and turns failures into a message."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            _check_outputs(self._files(ctx, InputFile), self._files(ctx, OutputFile))
            return super().invoke(ctx)
        except InputError as error:
            raise BadInput(harmless(str(error))) from None
        except TalliesError as error:
            raise click.ClickException(harmless(str(error))) from None
        except MemoryError:
            raise click.ClickException("There is not enough memory for this job.") from None
        except OSError as error:
            if error.errno == errno.EPIPE:  # the reader has gone, and click leaves quietly
                raise
            raise click.ClickException(harmless(str(error))) from None

    def _files(self, ctx: click.Context, kind: type) -> list[str]:
        names = (ctx.params[each.name or ""] for each in self.params if isinstance(each.type, kind))
        return [name for name in names if name is not None]


def command_line(ctx: click.Context, without: Collection[str]) -> str:
    """The command that is running, for others to read: its files are named without folders."""
    words = ["tallies", str(ctx.command.name)]
    for parameter in ctx.command.params:
        name = parameter.name or ""
        value = ctx.params.get(name)
        given = ctx.get_parameter_source(name) is not click.core.ParameterSource.DEFAULT
        if value is None or name in without or not (given or name == "seed"):
            continue
        if isinstance(parameter.type, click.Path):
            value = Path(os.path.abspath(value)).name  # noqa: PTH100 (a link keeps its own name)
        for each in value if parameter.multiple else [value]:
            flag = [max(parameter.opts, key=len)] if isinstance(parameter, click.Option) else []
            words += flag if each is True else [*flag, str(each)]
    return shlex.join(words)


def _check_outputs(inputs: list[str], outputs: list[str]) -> None:
    outputs = [name for name in outputs if name != STANDARD_STREAM]
    for name in outputs:
        check_writable(name)
    for source, target in product(inputs, outputs):
        if _would_replace(source, Path(target)):
            raise InputError(f"{target!r} is an input, and would be lost. Choose another name.")
    for first, second in combinations(outputs, 2):
        if os.path.realpath(first) == os.path.realpath(second):
            raise InputError(f"Two outputs would be written to {second!r}. Give each its own file.")


def _would_replace(source: str, target: Path) -> bool:
    with suppress(OSError):  # a file that does not exist cannot be lost
        if source == STANDARD_STREAM:
            return target.is_file() and os.path.samestat(
                os.fstat(sys.stdin.fileno()), target.stat()
            )
        if Path(source).is_dir() and target.is_file():
            return any(map(target.samefile, files_in(Path(source))))
        return target.samefile(source)
    return False
