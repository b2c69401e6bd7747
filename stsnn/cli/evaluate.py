"""`stsnn evaluate`."""

import dataclasses
import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import stsnn
from stsnn.cli import options

if TYPE_CHECKING:
    from stsnn.tasks.evaluate import Agreement


def evaluate(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Files of pairs with gold scores.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
    model: options.Model = "default",
    device: options.Device = "auto",
    domain: options.Domain = None,
    columns: options.Columns = None,
    label: Annotated[
        str | None,
        typer.Option(metavar="L", help="The gold scores' column: a name, or a position from 1."),
    ] = None,
    header: options.Header = None,
    encoding: options.Encoding = "utf-8",
    skip_errors: options.SkipErrors = False,
    within_file: options.WithinFile = False,
) -> None:
    """Compare scores with gold scores: Pearson, Spearman and RMSE, per file and weighted."""
    from stsnn.io.checkpoint import find_checkpoint, fingerprint
    from stsnn.io.files.source import ReadOptions
    from stsnn.tasks.evaluate import evaluate_file, weighted_mean
    from stsnn.tasks.score_file import ScoreOptions

    reading = ReadOptions(columns, label, header, encoding)
    scoring = ScoreOptions(domain, skip_errors, within_file)
    module = stsnn.load(model, device).module
    rows = [(str(file), evaluate_file(module, file, reading, scoring)) for file in files]
    weighted = weighted_mean([result for _, result in rows])
    signature = f"stsnn:{stsnn.__version__}|model:{model}|{fingerprint(find_checkpoint(model))}"
    signature += f"|domain:{domain}" if domain else ""
    signature += "|within-file" if within_file else ""

    if as_json:
        by_file = [{"file": name, **_as_json(result)} for name, result in rows]
        report = {"files": by_file, "weighted": _as_json(weighted), "signature": signature}
        typer.echo(json.dumps(report, indent=2))
    else:
        typer.echo(_table([*rows, ("weighted mean", weighted)] if len(rows) > 1 else rows))
        typer.echo(signature)
    for name, result in rows:
        if result.left_out:
            typer.echo(f"stsnn: {name}: rows left out: {result.left_out:,}", err=True)
        if math.isnan(result.pearson):
            typer.echo(
                f"stsnn: {name}: no correlation, as scores or labels are all equal", err=True
            )


def _as_json(result: "Agreement") -> dict[str, Any]:
    figures = dataclasses.asdict(result)
    return {name: None if math.isnan(value) else value for name, value in figures.items()}


def _table(rows: list[tuple[str, "Agreement"]]) -> str:
    width = max(len("file"), *(len(name) for name, _ in rows))
    lines = [f"{'file':{width}}  {'pairs':>7}  {'Pearson':>8}  {'Spearman':>8}  {'RMSE':>7}"]
    lines += [
        f"{name:{width}}  {row.pairs:7}  {row.pearson:8.4f}  {row.spearman:8.4f}  {row.rmse:7.4f}"
        for name, row in rows
    ]
    return "\n".join(lines)
