"""The command line: files and arguments in, text out.

Numerical libraries are imported lazily, so that `--help` and completion are instant.
"""

from tallies.cli.program import main

__all__ = ["main"]
