"""A command claims its outputs before any other work, so a second run is refused at once."""

import contextlib
import functools
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO

import typer

from stsnn.cli.options import Command
from stsnn.errors import InputError
from stsnn.storage.atomic import claiming, claiming_folder


def writes(*names: str, folder: bool = False) -> Callable[[Command], Command]:
    """`names` are the command's parameters that hold paths to write."""
    claim = claiming_folder if folder else claiming

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            given = [arguments[name] for name in names if arguments[name] is not None]
            for path in given:
                _check_streams(path, arguments)
                _check_glossaries(path, arguments.get("glossary") or [])
            with contextlib.ExitStack() as stack:
                if not arguments.get("ray"):  # its output is a new folder, which the job claims
                    for path in {os.path.realpath(path): path for path in given}.values():
                        stack.enter_context(claim(path))
                command(**arguments)

        return run

    return decorate


def _check_streams(path: Path, arguments: dict[str, Any]) -> None:
    """A shell's < or > may have opened the very file that is to be replaced."""
    values = [x for y in arguments.values() for x in (y if isinstance(y, list | tuple) else [y])]
    if Path("-") in values and _is_open_as(path, sys.stdin):
        raise InputError(f"{path} is the input; choose another name for the output")
    if not arguments.get("output") and _is_open_as(path, sys.stdout):
        raise InputError(f"{path} is also standard output; choose another name for one of them")


def _check_glossaries(path: Path, glossaries: list[Path]) -> None:
    if path.is_file() and any(own.is_file() and own.samefile(path) for own in glossaries):
        raise InputError(f"{path} is the glossary; choose another name for the output")


def _is_open_as(path: Path, stream: TextIO) -> bool:
    try:
        return path.is_file() and os.path.samestat(path.stat(), os.fstat(stream.fileno()))
    except OSError:  # the stream has no file behind it
        return False


def report_renamed(renamed: dict[str, str]) -> None:
    for name, free in renamed.items():
        typer.echo(
            f"stsnn: the column name {name!r} is taken, so the new one is {free!r}", err=True
        )
