"""`stsnn export`."""

from pathlib import Path
from typing import Annotated

import typer

from stsnn.cli import options
from stsnn.cli.model_options import Model


@options.with_groups
def export(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")
    ],
    *,
    model: Model,
    file_format: Annotated[
        str,
        typer.Option(
            "--format",
            metavar="[torchscript|native]",
            help="Use torchscript for PyTorch and libtorch, or native for the C library.",
        ),
    ] = "torchscript",
) -> None:
    """Write the model as one file for use in another program."""
    from stsnn.runtime.fusion import refuse_export

    refuse_export(model.encoder is not None or model.unopened().fusion is not None)
    engine = "native" if file_format == "native" else "tensor"
    model.scorer(engine, "cpu").export(output, model.domain, format=file_format)
    typer.echo(f"stsnn: wrote {output} ({output.stat().st_size / 1e6:.1f} MB)", err=True)
