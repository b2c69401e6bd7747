"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

HEADER_HELP = "Whether a table starts with column names, where that is not clear."
DELIMITER_HELP = "What separates a text file's columns: one character, or tab."
QUOTING_HELP = "csv: quotes enclose cells, as pandas and Excel write them. none: quotes are text."
ENCODING_HELP = "The encoding of a text file."
SHEET_HELP = "The sheet of an xlsx file."


def parse_delimiter(value: str | None) -> str | None:
    if value is not None and value.lower() in ("tab", "\\t"):
        return "\t"
    if value is not None and (len(value) != 1 or value in '"\r\n'):
        raise typer.BadParameter("give one character other than a quote, or tab")
    return value


def parse_quoting(value: str | None) -> str | None:
    if value not in (None, "csv", "none"):
        raise typer.BadParameter("give csv or none")
    return value


Model = Annotated[
    str, typer.Option("--model", metavar="M", help="A shipped model's name, or a saved folder.")
]
Device = Annotated[str, typer.Option("--device", metavar="D", help="auto, cpu, cuda or cuda:N.")]
Engine = Annotated[
    str,
    typer.Option(
        "--engine",
        metavar="[auto|native|tensor]",
        help="auto is native on a CPU, where the model allows, and otherwise tensor.",
    ),
]
Domain = Annotated[
    str | None,
    typer.Option(
        "--domain", metavar="NAME", help="One of the model's domains; else its fallback head."
    ),
]
Columns = Annotated[
    tuple[str, str] | None,
    typer.Option("--columns", metavar="A B", help="The text columns: names, or positions from 1."),
]
Header = Annotated[
    bool | None,
    typer.Option(
        "--header/--no-header",
        help=HEADER_HELP,
        show_default=False,
    ),
]
Delimiter = Annotated[
    str | None,
    typer.Option(
        "--delimiter",
        metavar="C",
        callback=parse_delimiter,
        help=DELIMITER_HELP,
    ),
]
Quoting = Annotated[
    str | None,
    typer.Option(
        "--quoting",
        metavar="[csv|none]",
        callback=parse_quoting,
        help=QUOTING_HELP,
    ),
]
DecimalComma = Annotated[
    bool | None,
    typer.Option(
        "--decimal-comma/--decimal-point",
        help="Whether the gold score 1,000 is one or a thousand, where that is not clear.",
        show_default=False,
    ),
]
Encoding = Annotated[str, typer.Option("--encoding", metavar="E", help=ENCODING_HELP)]
Sheet = Annotated[str | None, typer.Option("--sheet", metavar="NAME", help=SHEET_HELP)]
Gold = Annotated[
    list[Path] | None,
    typer.Option("--gold", metavar="FILE", help="Gold scores, one a line; once for each FILE."),
]
SkipErrors = Annotated[
    bool,
    typer.Option("--skip-errors", help="Pass over rows with a missing or an over-long text."),
]
WithinFile = Annotated[
    bool,
    typer.Option(
        "--within-file", help="Take KLUE's z-scores against this file, so rows affect each other."
    ),
]
LabelledFiles = Annotated[
    list[Path], typer.Argument(metavar="FILE...", help="Files of pairs with gold scores.")
]
Label = Annotated[
    str | None,
    typer.Option(
        "--label", metavar="L", help="The gold scores' column: a name, or a position from 1."
    ),
]
LabelRange = Annotated[
    tuple[float, float] | None,
    typer.Option(
        "--label-range", metavar="LOW HIGH", help="The gold scores' scale; 0 1 for binary labels."
    ),
]
