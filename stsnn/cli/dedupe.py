"""`stsnn dedupe`."""

import dataclasses
import sys
from pathlib import Path
from typing import Annotated

import typer

from stsnn.cli import options
from stsnn.cli.model_options import OnEngine
from stsnn.cli.outputs import report_renamed
from stsnn.cli.reading_options import TextFiles


@options.with_groups
def dedupe(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="A table, or one text per line. Use - for standard input."
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT", help="Write the kept rows to this file."),
    ] = None,
    removed: Annotated[
        Path | None,
        typer.Option(metavar="OUT", help="Write the removed rows, each with its original."),
    ] = None,
    against: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Remove only the duplicates of this file's rows."),
    ] = None,
    groups: Annotated[
        bool,
        typer.Option("--groups", help="Keep every row, and add a column that numbers its group."),
    ] = False,
    threshold: Annotated[
        float, typer.Option(metavar="T", help="The minimum score of a duplicate, from 0 to 5.")
    ] = 4.5,
    min_equivalence: Annotated[
        float | None,
        typer.Option(
            metavar="E",
            help="The minimum equivalence of a duplicate, from 0 to 1. A lower value removes more. "
            "The default is 0.5, or 0 for a model without an equivalence head.",
        ),
    ] = None,
    merge_contrasts: Annotated[
        bool,
        typer.Option(
            "--merge-contrasts",
            help="Let the score alone decide, even if a number or a negation differs.",
        ),
    ] = False,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="C",
            help="The text column: a name, or a position from 1. "
            "If you name several, duplicates must agree in all of them.",
        ),
    ] = None,
    *,
    model: OnEngine,
    form: TextFiles,
    skip_errors: options.SkipErrors = False,
) -> None:
    """Remove texts that say the same as an earlier one.

    Without -o, the kept texts are printed.
    """
    from stsnn.jobs.dedupe import DedupeOptions, dedupe_file

    paths = [file] if against is None else [file, against]
    readings = form.readings(paths)
    reading = dataclasses.replace(readings[0], columns=tuple(column) if column else None)
    other = None if against is None else (against, readings[1])
    settings = DedupeOptions(
        threshold, merge_contrasts, model.domain, skip_errors, min_equivalence, groups
    )
    runner = model.runner()
    counts = dedupe_file(
        runner, file, output or sys.stdout.buffer, removed, reading, settings, other
    )
    report_renamed(counts.renamed)
    if groups:
        typer.echo(
            f"stsnn: groups in {counts.rows:,} rows: {counts.rows - counts.removed:,}", err=True
        )
    else:
        typer.echo(f"stsnn: removed {counts.removed:,} of {counts.rows:,} rows", err=True)
    if counts.skipped:
        typer.echo(f"stsnn: rows kept without being compared: {counts.skipped:,}", err=True)
    if counts.skipped_against:
        typer.echo(f"stsnn: rows of {against} not compared: {counts.skipped_against:,}", err=True)
