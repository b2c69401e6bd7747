"""`stsnn score`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import stsnn
from stsnn.cli import options


def score(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="TSV, CSV, JSON Lines or Parquet; - is standard input."
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="Write the rows and a similarity column to a .tsv, .csv, .jsonl or .parquet file.",
        ),
    ] = None,
    model: options.Model = "default",
    device: options.Device = "auto",
    domain: options.Domain = None,
    columns: options.Columns = None,
    header: options.Header = None,
    encoding: options.Encoding = "utf-8",
    skip_errors: options.SkipErrors = False,
    within_file: options.WithinFile = False,
) -> None:
    """Score each pair of a file. Without -o, print one score a line."""
    from stsnn.io.files.source import ReadOptions
    from stsnn.tasks.score_file import ScoreOptions, score_file

    reading = ReadOptions(columns=columns, header=header, encoding=encoding)
    scoring = ScoreOptions(domain, skip_errors, within_file)
    module = stsnn.load(model, device).module
    if skipped := score_file(module, file, output or sys.stdout.buffer, reading, scoring):
        typer.echo(f"stsnn: rows left without a score: {skipped:,}", err=True)
