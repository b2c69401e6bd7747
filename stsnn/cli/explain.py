"""`stsnn explain`."""

import dataclasses
import json
from pathlib import Path
from typing import Annotated

import typer

from stsnn.cli import options
from stsnn.cli.model_options import OnDevice
from stsnn.explain.views import as_html, as_text
from stsnn.storage.atomic import writing_to


@options.with_groups
def explain(
    a: Annotated[str, typer.Argument(metavar="A", help="The first text.")],
    b: Annotated[str, typer.Argument(metavar="B", help="The second text.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    page: Annotated[
        Path | None, typer.Option("--html", metavar="OUT", help="Also draw it in a web page.")
    ] = None,
    *,
    model: OnDevice,
) -> None:
    """Show why two texts have their score: aligned words, differences and contributions."""
    explanation = model.scorer("tensor", model.device).explain(a, b, model.domain)
    if page:
        with writing_to(page) as file:
            file.write(as_html(explanation).encode())
    whole = dataclasses.asdict(explanation)
    typer.echo(json.dumps(whole, indent=2) if as_json else as_text(explanation))
