"""`stsnn evaluate`."""

import dataclasses
import json
import math
from pathlib import Path
from typing import Annotated

import typer

import stsnn
from stsnn.cli import options
from stsnn.cli.model_options import OnEngine
from stsnn.cli.reading_options import LabelledFile


@options.with_groups
def evaluate(
    files: options.LabelledFiles,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
    plot: Annotated[
        Path | None,
        typer.Option(
            metavar="OUT",
            help="Draw scatter plots, or precision-recall curves for yes/no labels, "
            "to a .png, .svg or .pdf file.",
        ),
    ] = None,
    bootstrap: Annotated[
        int,
        typer.Option(
            min=0,
            metavar="N",
            help="Bootstrap resamples for the 95% intervals. Use 0 to skip them.",
        ),
    ] = 1000,
    *,
    model: OnEngine,
    form: LabelledFile,
    skip_errors: options.SkipErrors = False,
    within_file: options.WithinFile = False,
) -> None:
    """Measure the model against your own labels.

    This prints Pearson, Spearman and RMSE for each file, and their means weighted by size.
    Yes/no labels also get AUC, average precision and a suggested threshold.
    """
    from stsnn.cli import report
    from stsnn.evaluation.metrics import measure, weighted_mean
    from stsnn.jobs import plots
    from stsnn.jobs.evaluate import score_labelled
    from stsnn.jobs.score import ScoreOptions

    inputs = form.inputs(files)
    scoring = ScoreOptions(model.domain, skip_errors, within_file)
    runner = model.runner()
    scored = [score_labelled(runner, *one, scoring) for one in inputs]
    if plot:
        plots.plot(scored, plot)
    rows = [(file.name, measure(file.outputs["score"], file.labels, bootstrap)) for file in scored]
    weighted = weighted_mean([result for _, result in rows])
    signature = f"stsnn:{stsnn.__version__}|model:{model.name}|{model.fingerprint()}"
    signature += f"|domain:{model.domain}" * bool(model.domain) + "|within-file" * within_file

    if as_json:
        by_file = [
            {"file": name, "columns": dataclasses.asdict(file.columns), **report.as_json(result)}
            | ({"binary": report.binary_json(file.binary)} if file.binary else {})
            for (name, result), file in zip(rows, scored, strict=True)
        ]
        whole = {"files": by_file, "weighted": report.as_json(weighted), "signature": signature}
        typer.echo(json.dumps(whole, indent=2))
    else:
        typer.echo(
            report.as_table("file", [*rows, ("weighted mean", weighted)] if len(rows) > 1 else rows)
        )
        if binary := [(file.name, file.binary) for file in scored if file.binary]:
            typer.echo(f"\n{report.binary_table('file', binary)}")
        typer.echo(signature)
    for (name, result), file in zip(rows, scored, strict=True):
        typer.echo(f"stsnn: {name}: {file.columns}", err=True)
        if result.left_out:
            typer.echo(f"stsnn: {name}: rows left out: {result.left_out:,}", err=True)
        if math.isnan(result.pearson):
            typer.echo(
                f"stsnn: {name}: no correlation, as scores or labels are all equal", err=True
            )
