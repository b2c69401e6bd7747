"""`stsnn score`."""

import dataclasses
import sys
from pathlib import Path
from typing import Annotated

import typer

import stsnn
from stsnn.cli import options
from stsnn.cli.model_options import OnEngine
from stsnn.cli.reading_options import PairFile
from stsnn.cli.start_up import trim_start_up


@options.with_groups
def score(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="TSV, CSV, JSON, Parquet or xlsx. Use - for standard input."
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="Write the rows and a similarity column as .tsv, .csv, .jsonl, .parquet or .xlsx.",
        ),
    ] = None,
    *,
    model: OnEngine,
    form: PairFile,
    skip_errors: options.SkipErrors = False,
    within_file: options.WithinFile = False,
    ray: Annotated[
        bool, typer.Option("--ray", help="Score a folder of Parquet files into a folder, on Ray.")
    ] = False,
    equivalence: Annotated[
        bool,
        typer.Option(
            "--equivalence", help="Add the probability that the two texts say the same thing."
        ),
    ] = False,
) -> None:
    """Score each pair of texts in a file.

    Without -o, one score per line is printed.
    """
    if not ray:
        trim_start_up()
    from stsnn.jobs.score import ScoreOptions, score_file

    reading = form.reading()
    scoring = ScoreOptions(model.domain, skip_errors, within_file, equivalence)
    if ray:
        from stsnn.jobs.ray import score_folder

        if output is None:
            raise stsnn.InputError("--ray needs -o, the folder to write")
        stored = dataclasses.replace(model, device="cpu").stored()  # only the actors need a GPU
        counts = score_folder(stored, model.device, file, output, reading, scoring, model.engine)
    else:
        runner, digest = model.runner(), model.fingerprint()
        counts = score_file(runner, file, output or sys.stdout.buffer, reading, scoring, digest)
    if counts.resumed:
        typer.echo(f"stsnn: rows already scored by a stopped run: {counts.resumed:,}", err=True)
    if counts.skipped:
        typer.echo(f"stsnn: rows left without a score: {counts.skipped:,}", err=True)
