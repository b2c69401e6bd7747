"""`stsnn reproduce`."""

import dataclasses
import enum
import importlib
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stsnn.errors import InputError

if TYPE_CHECKING:
    from stsnn.builders.papers.results import ResultTable


class Paper(str, enum.Enum):
    DEEPPURPLE = "deeppurple"
    KLUE = "klue"


def reproduce(
    paper: Annotated[Paper, typer.Argument(metavar="PAPER", help="deeppurple or klue.")],
    data: Annotated[
        Path | None, typer.Option(envvar="STSNN_DATA", metavar="DIR", help="The public data sets.")
    ] = None,
    smt: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The 2013 SMT set: score, text, text.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not tables.")] = False,
) -> None:
    """Reproduce the results of a *SEM 2013 paper.

    This trains on the 2012 sets, and prints the paper's tables with its figures beside ours.
    """
    if data is None:
        raise InputError(
            "name the data folder with --data or STSNN_DATA; scripts/fetch_data.py fills it"
        )
    tables = importlib.import_module(f"stsnn.builders.papers.{paper.value}").reproduce(data, smt)
    if as_json:
        typer.echo(json.dumps([dataclasses.asdict(table) for table in tables], indent=2))
        return
    for table in tables:
        typer.echo(_formatted(table) + "\n")
    typer.echo("Pearson, ours (the paper's). Both means are of headlines, OnWN and FNWN, by size.")
    if "SMT" not in tables[0].rows[0].ours:
        typer.echo(
            "SMT is licensed by the LDC and is not available; if you have it, add --smt FILE."
        )


def _formatted(table: "ResultTable") -> str:
    width = max(len(row.name) for row in table.rows)
    columns = list(table.rows[0].paper)
    lines = [table.title, " " * width + "".join(f"{column:>16}" for column in columns)]
    for row in table.rows:
        ours = {column: f"{figure:.3f}" for column, figure in row.ours.items()}
        cells = (f"{ours.get(column, '-')} ({row.paper[column]:.3f})" for column in columns)
        lines.append(f"{row.name:{width}}" + "".join(f"{cell:>16}" for cell in cells))
    return "\n".join(lines)
