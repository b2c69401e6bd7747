"""The steps that the `stsnn build` commands share. Importing this imports torch."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import typer

from stsnn.annotate.annotator import Annotator
from stsnn.builders.assemble import Parts, parts_of
from stsnn.builders.tables.counting import Corpus
from stsnn.builders.tables.word_pairs_report import measure_word_pairs
from stsnn.errors import InputError
from stsnn.model.view import WordChoice
from stsnn.storage.checkpoint import load_checkpoint
from stsnn.storage.manifest import find_checkpoint
from stsnn.storage.table_file import save_table, table_type


def from_corpus(
    build: Callable[..., Any],
    settings: tuple[Any, ...],
    paths: list[Path],
    form: str,
    words: str,
    output: Path,
    wordsim: list[Path] | None,
    *other_inputs: Path,
) -> None:

    check_paths([*paths, *other_inputs, *(wordsim or [])], output)
    try:
        choice = WordChoice(form, words)
    except ValueError as error:
        raise InputError(f"--{error}") from error
    parts = parts_from("deeppurple")
    annotator = Annotator(parts["tagger"][0], parts["word_forms"][0])
    built = build(Corpus(paths, parts["folding"][0], annotator, choice), *settings)
    save_and_report(built, [*paths, *other_inputs], form, parts, output, wordsim)


def check_paths(inputs: list[Path], output: Path) -> None:
    """Before the long work, not after it."""
    for path in inputs:
        if not path.is_file():
            raise InputError(f"cannot read {path}: it is not a file")
        if output.exists() and output.samefile(path):
            raise InputError(f"{output} is an input; choose another name for the output")
    if output.is_dir() or not output.resolve().parent.is_dir():
        raise InputError(f"cannot write {output}: it must be a file in a folder that exists")


def parts_from(model: str) -> Parts:

    return parts_of(load_checkpoint(find_checkpoint(model)))


def save_and_report(
    built: Any,
    inputs: list[Path],
    form: str,
    parts: Parts,
    output: Path,
    wordsim: list[Path] | None,
) -> None:

    table, figures = built
    save_table(table, [{"name": path.name, "terms": "not stated"} for path in inputs], output)
    for name, figure in {"type": table_type(table), **figures}.items():
        typer.echo(f"{name}: {figure}")
    for path in wordsim or []:
        result = measure_word_pairs(table, form, parts, path)
        typer.echo(f"{path.name}: Pearson {result.pearson:.3f}, Spearman {result.spearman:.3f}")
