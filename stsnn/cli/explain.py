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
        Path | None, typer.Option("--html", metavar="OUT", help="Also write it as an HTML page.")
    ] = None,
    *,
    model: OnDevice,
) -> None:
    """Explain the score of two texts.

    This shows the aligned words, the differences, and what each part of the model contributed.
    """
    explanation = model.scorer("tensor", model.device).explain(a, b, model.domain)
    if page:
        with writing_to(page) as file:
            file.write(as_html(explanation).encode())
    whole = dataclasses.asdict(explanation)
    typer.echo(json.dumps(whole, indent=2) if as_json else as_text(explanation))
