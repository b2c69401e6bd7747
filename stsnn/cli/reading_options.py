"""The options that say how to read a command's files."""

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stsnn.errors import InputError

if TYPE_CHECKING:
    from stsnn.files.source import ReadOptions


def _parse_delimiter(value: str | None) -> str | None:
    if value is not None and value.lower() in ("tab", "\\t"):
        return "\t"
    if value is not None and (len(value) != 1 or value in '"\r\n'):
        raise typer.BadParameter("give one character other than a quote, or tab")
    return value


def _parse_quoting(value: str | None) -> str | None:
    if value not in (None, "csv", "none"):
        raise typer.BadParameter("give csv or none")
    return value


@dataclasses.dataclass(frozen=True)
class _Flag:
    name: str
    metavar: str | None
    help: str
    parse: Callable[[str | None], str | None] | None = None

    def once(self) -> Any:
        return typer.Option(self.name, metavar=self.metavar, help=self.help, callback=self.parse)

    def for_each_file(self) -> Any:
        def parse_each(values: list[str] | None) -> list[str]:
            assert self.parse
            return ["" if x == "auto" else self.parse(x) or "" for x in values or ()]

        text = f"{self.help} With two files, you may give it once for each."
        callback = parse_each if self.parse else None
        return typer.Option(self.name, metavar=self.metavar, help=text, callback=callback)


_HEADER = _Flag(
    "--header/--no-header",
    None,
    "Whether a table starts with column names, where that is not clear.",
)
_DELIMITER = _Flag(
    "--delimiter",
    "C",
    "What separates a text file's columns: one character, or tab.",
    _parse_delimiter,
)
_QUOTING = _Flag(
    "--quoting",
    "[csv|none]",
    "csv: quotes enclose cells, as pandas and Excel write them. none: quotes are text.",
    _parse_quoting,
)
_ENCODING = _Flag("--encoding", "E", "The encoding of a text file.")
_SHEET = _Flag("--sheet", "NAME", "The sheet of an xlsx file.")


@dataclasses.dataclass(frozen=True)
class PairFile:
    """Each field is the one of `ReadOptions` that has its name."""

    columns: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="A B", help="The text columns: names, or positions from 1."),
    ] = None
    header: Annotated[bool | None, _HEADER.once()] = None
    delimiter: Annotated[str | None, _DELIMITER.once()] = None
    quoting: Annotated[str | None, _QUOTING.once()] = None
    encoding: Annotated[str, _ENCODING.once()] = "utf-8"
    sheet: Annotated[str | None, _SHEET.once()] = None

    def reading(self) -> "ReadOptions":
        from stsnn.files.source import ReadOptions

        return ReadOptions(**{x.name: getattr(self, x.name) for x in dataclasses.fields(PairFile)})


@dataclasses.dataclass(frozen=True)
class LabelledFile(PairFile):
    label: Annotated[
        str | None,
        typer.Option(metavar="L", help="The gold scores' column: a name, or a position from 1."),
    ] = None
    gold: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="A file with one gold score per line. Give one per input."
        ),
    ] = None
    label_range: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="LOW HIGH", help="The gold scores' range, such as 0 1 for yes/no."),
    ] = None
    decimal_comma: Annotated[
        bool | None,
        typer.Option(
            "--decimal-comma/--decimal-point",
            help="Whether the gold score 1,000 is one or a thousand, where that is not clear.",
            show_default=False,
        ),
    ] = None

    def inputs(self, paths: Sequence[Path]) -> Sequence[tuple[Path, "ReadOptions"]]:
        from stsnn.evaluation.labels import bounds_of
        from stsnn.files.gold import with_gold_files

        reading = dataclasses.replace(
            self.reading(),
            label=self.label,
            label_range=self.label_range and bounds_of(self.label_range),
            decimal_comma=self.decimal_comma,
        )
        return with_gold_files(paths, self.gold or [], reading)


@dataclasses.dataclass(frozen=True)
class TextFiles:
    """For one or two files whose rows hold one text: an option once for both, or once for each."""

    header: Annotated[list[bool] | None, _HEADER.for_each_file()] = None
    delimiter: Annotated[list[str] | None, _DELIMITER.for_each_file()] = None
    quoting: Annotated[list[str] | None, _QUOTING.for_each_file()] = None
    encoding: Annotated[list[str] | None, _ENCODING.for_each_file()] = None
    sheet: Annotated[list[str] | None, _SHEET.for_each_file()] = None

    def readings(self, paths: Sequence[Path]) -> list["ReadOptions"]:
        from stsnn.files.reading import is_workbook
        from stsnn.files.source import ReadOptions

        def value(name: str, at: int) -> Any:
            values = getattr(self, name)
            if len(paths) == 2 and len(values or ()) > 2:
                raise InputError(f"give --{name} once for both files, or twice: for each in turn")
            return values[at if len(values) == len(paths) else -1] if values else None

        has_workbook = any(map(is_workbook, paths))
        return [
            ReadOptions(
                header=value("header", at),
                encoding=value("encoding", at) or "utf-8",
                sheet=None if has_workbook and not is_workbook(path) else value("sheet", at),
                texts_in_a_row=1,
                delimiter=value("delimiter", at) or None,
                quoting=value("quoting", at) or None,
            )
            for at, path in enumerate(paths)
        ]
