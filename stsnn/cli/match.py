"""`stsnn match`."""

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
def match(
    left: Annotated[
        Path,
        typer.Argument(
            metavar="LEFT",
            help="The rows to find matches for: a table, or a text a line; - is standard input.",
        ),
    ],
    right: Annotated[Path, typer.Argument(metavar="RIGHT", help="The rows to choose from.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="Write the joined rows as .tsv, .csv, .jsonl, .parquet or .xlsx.",
        ),
    ] = None,
    columns: Annotated[
        tuple[str, str] | None,
        typer.Option(
            metavar="A B", help="LEFT's text column and RIGHT's: names, or positions from 1."
        ),
    ] = None,
    top_k: Annotated[
        int, typer.Option(metavar="K", min=1, help="Write up to K matches, a row for each.")
    ] = 1,
    min_score: Annotated[
        float | None,
        typer.Option(metavar="S", max=5, help="The least score of a match, from 0 to 5."),
    ] = None,
    one_to_one: Annotated[
        bool, typer.Option("--one-to-one", help="Use each row of RIGHT at most once.")
    ] = False,
    *,
    model: OnEngine,
    form: TextFiles,
    skip_errors: options.SkipErrors = False,
) -> None:
    """Join each row of LEFT to its best match in RIGHT. Without -o, print the rows as TSV."""
    trim_start_up()
    from stsnn.jobs.match import MatchOptions, match_files
    from stsnn.search.match import index_builder

    readings = form.readings([left, right])
    first, second = (
        dataclasses.replace(
            reading, role="match", columns=columns[at : at + 1] if columns else None
        )
        for at, reading in enumerate(readings)
    )
    settings = MatchOptions(top_k, min_score, one_to_one, skip_errors)
    build = index_builder(model.stored(), model.runner(), model.domain)
    target = output or sys.stdout.buffer
    counts = match_files(build, (left, right), target, (first, second), settings)
    for name, column in counts.guessed.items():
        typer.echo(f"stsnn: {name}: took {column!r} as the text; --columns A B chooses", err=True)
    report_renamed(counts.renamed)
    typer.echo(f"stsnn: matched {counts.matched:,} of {counts.rows:,} rows", err=True)
    if counts.skipped:
        typer.echo(f"stsnn: rows of either file not compared: {counts.skipped:,}", err=True)
