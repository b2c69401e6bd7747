"""A command claims its outputs before any other work, so a second run is refused at once."""

import contextlib
import functools
import os
from collections.abc import Callable
from typing import Any

import typer

from stsnn.cli.options import Command
from stsnn.storage.atomic import claiming, claiming_folder


def writes(*names: str, folder: bool = False) -> Callable[[Command], Command]:
    """`names` are the command's parameters that hold paths to write."""
    claim = claiming_folder if folder else claiming

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            given = (arguments[name] for name in names if arguments[name] is not None)
            with contextlib.ExitStack() as stack:
                if not arguments.get("ray"):  # its output is a new folder, which the job claims
                    for path in {os.path.realpath(path): path for path in given}.values():
                        stack.enter_context(claim(path))
                command(**arguments)

        return run

    return decorate


def report_renamed(renamed: dict[str, str]) -> None:
    for name, free in renamed.items():
        typer.echo(
            f"stsnn: the column name {name!r} is taken, so the new one is {free!r}", err=True
        )
