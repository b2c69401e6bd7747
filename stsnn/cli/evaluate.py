"""`stsnn evaluate`."""

import json
import math
from pathlib import Path
from typing import Annotated

import typer

import stsnn
from stsnn.cli import options


def evaluate(
    files: options.LabelledFiles,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="OUT", help="Draw scatter plots to a .png, .svg or .pdf file."),
    ] = None,
    bootstrap: Annotated[
        int, typer.Option(min=0, metavar="N", help="Resamples for the 95% intervals; 0 for none.")
    ] = 1000,
    model: options.Model = "default",
    device: options.Device = "auto",
    domain: options.Domain = None,
    columns: options.Columns = None,
    label: options.Label = None,
    gold: options.Gold = None,
    label_range: options.LabelRange = None,
    header: options.Header = None,
    encoding: options.Encoding = "utf-8",
    sheet: options.Sheet = None,
    skip_errors: options.SkipErrors = False,
    within_file: options.WithinFile = False,
) -> None:
    """Compare scores with gold scores: Pearson, Spearman and RMSE, per file and weighted."""
    from stsnn.cli import report
    from stsnn.evaluation.metrics import measure, weighted_mean
    from stsnn.files.gold import with_gold_files
    from stsnn.files.source import ReadOptions
    from stsnn.jobs import evaluate as task
    from stsnn.jobs.score import ScoreOptions
    from stsnn.storage.manifest import find_checkpoint, fingerprint
    from stsnn.training.labelled import bounds_of

    bounds = label_range and bounds_of(label_range)
    inputs = with_gold_files(
        files, gold or [], ReadOptions(columns, label, header, encoding, bounds, sheet)
    )
    scoring = ScoreOptions(domain, skip_errors, within_file)
    runner = stsnn.load(model, device)._runner
    scored = [
        (str(file), task.scores_and_labels(runner, file, reading, scoring))
        for file, reading in inputs
    ]
    if plot:
        task.plot(scored, plot)
    rows = [(name, measure(both[0], both[1], bootstrap)) for name, both in scored]
    weighted = weighted_mean([result for _, result in rows])
    signature = f"stsnn:{stsnn.__version__}|model:{model}|{fingerprint(find_checkpoint(model))}"
    signature += (f"|domain:{domain}" if domain else "") + ("|within-file" if within_file else "")

    if as_json:
        by_file = [{"file": name, **report.as_json(result)} for name, result in rows]
        whole = {"files": by_file, "weighted": report.as_json(weighted), "signature": signature}
        typer.echo(json.dumps(whole, indent=2))
    else:
        typer.echo(
            report.as_table("file", [*rows, ("weighted mean", weighted)] if len(rows) > 1 else rows)
        )
        typer.echo(signature)
    for name, result in rows:
        if result.left_out:
            typer.echo(f"stsnn: {name}: rows left out: {result.left_out:,}", err=True)
        if math.isnan(result.pearson):
            typer.echo(
                f"stsnn: {name}: no correlation, as scores or labels are all equal", err=True
            )
