"""The `stsnn` command. Each command imports the library as it runs, so `--help` needs no torch."""

import logging
import sys
import warnings
from typing import Annotated

import typer

import stsnn
from stsnn.cli import build, streams
from stsnn.cli.dedupe import dedupe
from stsnn.cli.distil import distil
from stsnn.cli.evaluate import evaluate
from stsnn.cli.explain import explain
from stsnn.cli.export import export
from stsnn.cli.fit import fit
from stsnn.cli.group import group
from stsnn.cli.match import match
from stsnn.cli.options import WithPairs
from stsnn.cli.outputs import writes
from stsnn.cli.reproduce import reproduce
from stsnn.cli.score import score

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(writes("output")(score))
app.command()(writes("plot")(evaluate))
app.command()(writes("page")(explain))
app.command()(writes("output", folder=True)(fit))
app.command()(writes("output", folder=True)(distil))
app.command()(writes("output")(export))
app.command(cls=WithPairs)(writes("output", "review")(match))
app.command()(writes("output")(group))
app.command()(writes("output", "removed")(dedupe))
app.add_typer(build.app, name="build")
app.command()(reproduce)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"stsnn {stsnn.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Score how alike English sentences are, from 0 (unrelated) to 5 (the same meaning)."""


def _print_warning(message: Warning | str, *_: object, **__: object) -> None:
    typer.echo(f"stsnn: warning: {message}", err=True)


def main() -> None:
    streams.replace_closed_streams()
    streams.print_utf8()
    notes = logging.StreamHandler()
    notes.setFormatter(logging.Formatter("stsnn: %(message)s"))
    logging.getLogger("stsnn").addHandler(notes)
    try:
        # On Windows, Typer would expand *, ~ and %NAME% even in a quoted text or delimiter.
        with warnings.catch_warnings():
            warnings.showwarning = _print_warning
            app(prog_name="stsnn", windows_expand_args=False)
    except ModuleNotFoundError as error:  # after an install that left out PyTorch, say
        typer.echo(f"stsnn: error: this needs {error.name}, which is not installed", err=True)
        sys.exit(1)
    except (stsnn.StsnnError, OSError) as error:
        if not streams.is_broken_pipe_on_windows(error):
            typer.echo(f"stsnn: error: {' '.join(str(error).splitlines())}", err=True)
        streams.drop_unwritable_output()
        sys.exit(1)
    finally:
        logging.getLogger("stsnn").removeHandler(notes)
