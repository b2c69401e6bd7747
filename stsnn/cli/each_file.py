"""The reading options of a command with two files: once for both, or once for each in turn."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stsnn.cli import options
from stsnn.errors import InputError

if TYPE_CHECKING:
    from stsnn.files.source import ReadOptions


def _each(parse: Callable[[str], str | None]) -> Callable[[list[str] | None], list[str]]:
    def callback(values: list[str] | None) -> list[str]:
        return ["" if value == "auto" else parse(value) or "" for value in values or ()]

    return callback


def _option(name: str, metavar: str | None, text: str, **more: Any) -> Any:
    text += " Given twice, it is for each file in turn."
    return typer.Option(name, metavar=metavar, help=text, show_default=False, **more)


Header = Annotated[list[bool] | None, _option("--header/--no-header", None, options.HEADER_HELP)]
Delimiter = Annotated[
    list[str] | None,
    _option("--delimiter", "C", options.DELIMITER_HELP, callback=_each(options.parse_delimiter)),
]
Quoting = Annotated[
    list[str] | None,
    _option("--quoting", "[csv|none]", options.QUOTING_HELP, callback=_each(options.parse_quoting)),
]
Encoding = Annotated[list[str] | None, _option("--encoding", "E", options.ENCODING_HELP)]
Sheet = Annotated[list[str] | None, _option("--sheet", "NAME", options.SHEET_HELP)]


def readings(
    paths: Sequence[Path],
    header: list[bool] | None,
    delimiter: list[str] | None,
    quoting: list[str] | None,
    encoding: list[str] | None,
    sheet: list[str] | None,
) -> list["ReadOptions"]:
    """For each file, whose rows hold one text."""
    from stsnn.files.reading import is_workbook
    from stsnn.files.source import ReadOptions

    def value(name: str, values: list[Any] | None, at: int) -> Any:
        if len(paths) == 2 and len(values or ()) > 2:
            raise InputError(f"give --{name} once for both files, or twice: for each in turn")
        return values[at if len(values) == len(paths) else -1] if values else None

    has_workbook = any(map(is_workbook, paths))
    return [
        ReadOptions(
            header=value("header", header, at),
            encoding=value("encoding", encoding, at) or "utf-8",
            sheet=None if has_workbook and not is_workbook(path) else value("sheet", sheet, at),
            texts_in_a_row=1,
            delimiter=value("delimiter", delimiter, at) or None,
            quoting=value("quoting", quoting, at) or None,
        )
        for at, path in enumerate(paths)
    ]
