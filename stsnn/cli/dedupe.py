"""`stsnn dedupe`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import stsnn
from stsnn.cli import options


def dedupe(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="A text a line, or a table; - is standard input."),
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT", help="Write the kept rows, whole."),
    ] = None,
    removed: Annotated[
        Path | None,
        typer.Option(metavar="OUT", help="Write the removed rows, each with the text it repeats."),
    ] = None,
    threshold: Annotated[
        float, typer.Option(metavar="T", help="The least score of a duplicate.")
    ] = 4.5,
    min_equivalence: Annotated[
        float | None,
        typer.Option(
            metavar="E",
            help="The least equivalence of a duplicate, from 0 to 1; lower merges more. "
            "0.5 for a model with an equivalence head, as default is.",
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
        str | None, typer.Option(metavar="C", help="The text column: a name, or a position from 1.")
    ] = None,
    model: options.Model = "default",
    device: options.Device = "auto",
    engine: options.Engine = "auto",
    domain: options.Domain = None,
    header: options.Header = None,
    delimiter: options.Delimiter = None,
    quoting: options.Quoting = None,
    encoding: options.Encoding = "utf-8",
    sheet: options.Sheet = None,
    skip_errors: options.SkipErrors = False,
) -> None:
    """Keep the first of each group of texts that mean the same. Without -o, print those."""
    from stsnn.files.source import ReadOptions
    from stsnn.jobs.dedupe import DedupeOptions, dedupe_file

    columns = None if column is None else (column,)
    reading = ReadOptions(
        columns,
        None,
        header,
        encoding,
        sheet=sheet,
        texts_in_a_row=1,
        delimiter=delimiter,
        quoting=quoting,
    )
    settings = DedupeOptions(threshold, merge_contrasts, domain, skip_errors, min_equivalence)
    runner = stsnn.load(model, device, engine=engine)._runner
    counts = dedupe_file(runner, file, output or sys.stdout.buffer, removed, reading, settings)
    typer.echo(f"stsnn: removed {counts.removed:,} of {counts.rows:,} rows", err=True)
    if counts.skipped:
        typer.echo(f"stsnn: rows kept without being compared: {counts.skipped:,}", err=True)
