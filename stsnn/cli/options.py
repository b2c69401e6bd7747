"""Options that several commands share: single ones, and groups that are dataclasses."""

import dataclasses
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

Command = Callable[..., None]

_PAIR = "A B"

ModelFolder = Annotated[
    Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where to save the model.")
]
SkipErrors = Annotated[
    bool,
    typer.Option("--skip-errors", help="Continue past rows with a missing or over-long text."),
]
WithinFile = Annotated[
    bool,
    typer.Option(
        "--within-file",
        help="For klue: compute z-scores within the file. Scores then depend on the other rows.",
    ),
]
LabelledFiles = Annotated[
    list[Path], typer.Argument(metavar="FILE...", help="Files of pairs with gold scores.")
]


def repeated_pair(help_text: str) -> Any:
    """An option of two values that may be repeated, for a command of the class `WithPairs`."""
    return typer.Option(metavar=_PAIR, help=help_text, parser=lambda value: value)


class WithPairs(TyperCommand):
    """Typer has no type for a repeated option of two values, though its parser reads one."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        for option in self.params:
            if option.multiple and option.metavar == _PAIR:
                option.nargs = 2


def with_groups(command: Command) -> Command:
    """Shows Typer each field of a dataclass parameter as an option of its own."""
    groups: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            parameters += inspect.signature(groups[name]).parameters.values()
        else:
            parameters.append(parameter)

    def run(**arguments: Any) -> None:
        filled = {
            name: group(**{x.name: arguments.pop(x.name) for x in dataclasses.fields(group)})
            for name, group in groups.items()
        }
        command(**arguments, **filled)

    signature = inspect.Signature([x.replace(kind=x.KEYWORD_ONLY) for x in parameters])
    run.__name__, run.__doc__ = command.__name__, command.__doc__
    run.__signature__ = signature  # type: ignore[attr-defined]
    return run
