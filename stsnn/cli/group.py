"""`stsnn group`."""

import dataclasses
import sys
from pathlib import Path
from typing import Annotated

import typer

from stsnn.cli import options
from stsnn.cli.model_options import OnEngine
from stsnn.cli.outputs import report_renamed
from stsnn.cli.reading_options import TextFiles
from stsnn.cli.start_up import trim_start_up


@options.with_groups
def group(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="A table, or one text per line. Use - for standard input."
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="Write the rows as .tsv, .csv, .jsonl, .parquet or .xlsx.",
        ),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="C",
            help="A column to compare: a name, or a position from 1. Repeat it for several. "
            "By default, all columns except row ids are compared.",
        ),
    ] = None,
    min_probability: Annotated[
        float,
        typer.Option(
            metavar="P",
            min=0,
            max=1,
            help="The minimum probability that rows name the same thing. "
            "A lower value makes larger groups.",
        ),
    ] = 0.5,
    *,
    model: OnEngine,
    form: TextFiles,
    skip_errors: options.SkipErrors = False,
) -> None:
    """Group the rows that name the same thing, such as a company.

    Every row is kept, and gets its group's number. Without -o, the rows are printed as TSV.
    """
    trim_start_up()
    from stsnn.jobs.group import group_file
    from stsnn.records.matcher import Matcher

    (reading,) = form.readings([file])
    reading = dataclasses.replace(reading, role="group", columns=tuple(column) if column else None)
    matcher = Matcher(model.stored(), model.runner(), model.domain)
    target = output or sys.stdout.buffer
    counts = group_file(matcher, file, target, reading, min_probability, skip_errors)
    if counts.guessed:
        names = ", ".join(map(repr, counts.guessed))
        typer.echo(f"stsnn: compared {names}; --column C chooses", err=True)
    report_renamed(counts.renamed)
    if counts.skipped:
        typer.echo(f"stsnn: rows with a cell that was not compared: {counts.skipped:,}", err=True)
    typer.echo(f"stsnn: groups in {counts.rows:,} rows: {counts.groups:,}", err=True)
