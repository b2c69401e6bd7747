"""`stsnn distil`."""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from stsnn.cli import options
from stsnn.cli.model_options import OnDevice
from stsnn.cli.reading_options import TextFiles
from stsnn.errors import InputError


@options.with_groups
def distil(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="A table, or one text per line. Use - for standard input."
        ),
    ],
    teacher: Annotated[
        str, typer.Option(metavar="NAME", help="A sentence-transformers name or folder.")
    ],
    output: options.ModelFolder,
    column: Annotated[
        str | None,
        typer.Option(metavar="C", help="The text column: a name, or a position from 1."),
    ] = None,
    language: Annotated[
        str,
        typer.Option(
            metavar="L", help="en adapts the model to a domain; any other builds a new vocabulary."
        ),
    ] = "en",
    seed: Annotated[int, typer.Option(min=0, help="The random seed.")] = 0,
    *,
    model: OnDevice,
    form: TextFiles,
    skip_errors: options.SkipErrors = False,
) -> None:
    """Make a fast model for your own domain or language.

    It learns from your unlabelled texts and a teacher, which it does not need afterwards.
    """
    from stsnn.jobs.distil import distil_file
    from stsnn.runtime.encoders import Encoder
    from stsnn.runtime.engines import device_for

    if model.encoder is not None:
        raise InputError("a distilled model needs no --encoder; name the encoder as --teacher")
    (reading,) = form.readings([file])
    reading = dataclasses.replace(reading, columns=None if column is None else (column,))
    encoder = Encoder(teacher, device_for(model.device, "tensor"))
    summary = distil_file(
        model.unopened(), file, reading, skip_errors, encoder, language, seed, output
    )
    typer.echo(summary)
    typer.echo(f"stsnn: saved {output}", err=True)
