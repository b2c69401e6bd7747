"""`stsnn fit --group`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

import stsnn
from stsnn.cli.model_options import OnDevice

if TYPE_CHECKING:
    from stsnn.files.source import ReadOptions


def refuse_pair_options(**given: Any) -> None:
    for name, value in given.items():
        if value is not None and value != []:
            advice = "; name the text column with --column" * (name == "columns")
            flag = name.replace("_", "-")
            raise stsnn.InputError(f"--{flag} is for pairs, and has no use with --group{advice}")


def fit_on_groups(
    files: list[Path],
    output: Path,
    reading: "ReadOptions",
    skip_errors: bool,
    model: OnDevice,
    seed: int,
) -> None:
    from stsnn.jobs.read_groups import read_grouped
    from stsnn.storage.checkpoint import checkpoint_of, save_checkpoint
    from stsnn.training.fit_groups import fit_groups

    read = read_grouped(files, reading, skip_errors)
    result = fit_groups(model.checkpoint(), read.grouped, seed)
    save_checkpoint(checkpoint_of(result.tuned), output)
    if result.held_out:
        typer.echo(str(result.held_out))
    for file, (text, group) in zip(files, read.columns, strict=True):
        typer.echo(f"stsnn: {file}: texts from column {text!r}, groups from {group!r}", err=True)
    if left_out := read.skipped + len(read.grouped.texts) - result.texts:
        typer.echo(f"stsnn: rows left out as unusable, empty or repeated: {left_out:,}", err=True)
    if result.warning:
        typer.echo(f"stsnn: warning: {result.warning}", err=True)
    counts = f"{result.texts:,} texts in {result.groups:,} groups"
    typer.echo(f"stsnn: saved {output}, from {counts}", err=True)
