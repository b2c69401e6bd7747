"""`stsnn export`."""

from pathlib import Path
from typing import Annotated

import typer

import stsnn
from stsnn.cli import options


def export(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Where to write, as model.pt.")
    ],
    model: options.Model = "default",
    domain: options.Domain = None,
) -> None:
    """Write one TorchScript file that takes texts and returns scores."""
    stsnn.load(model, "cpu").export(output, domain)
    typer.echo(f"stsnn: wrote {output} ({output.stat().st_size / 1e6:.1f} MB)", err=True)
