"""`stsnn explain`."""

import dataclasses
import json
from pathlib import Path
from typing import Annotated

import typer

import stsnn
from stsnn.cli import options
from stsnn.explain.views import as_html, as_text
from stsnn.storage.atomic import writing_to


def explain(
    a: Annotated[str, typer.Argument(metavar="A", help="The first text.")],
    b: Annotated[str, typer.Argument(metavar="B", help="The second text.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    page: Annotated[
        Path | None, typer.Option("--html", metavar="OUT", help="Also draw it in a web page.")
    ] = None,
    model: options.Model = "default",
    device: options.Device = "auto",
    domain: options.Domain = None,
) -> None:
    """Show why two texts have their score: aligned words, differences and contributions."""
    explanation = stsnn.load(model, device, engine="tensor").explain(a, b, domain)
    if page:
        with writing_to(page) as file:
            file.write(as_html(explanation).encode())
    whole = dataclasses.asdict(explanation)
    typer.echo(json.dumps(whole, indent=2) if as_json else as_text(explanation))
