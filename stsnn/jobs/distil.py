"""Distilling a model from the texts of a file, which is read once and never held whole."""

from collections.abc import Iterator
from pathlib import Path

from stsnn.files.columns import text_columns
from stsnn.files.reading import open_source, texts_in
from stsnn.files.source import ReadOptions
from stsnn.runtime.encoders import Encoder
from stsnn.runtime.pairs import Pairs
from stsnn.storage.arrays import StoredCheckpoint
from stsnn.storage.checkpoint import checkpoint_of, save_checkpoint
from stsnn.training.distillation.distil import distil


def distil_file(
    parent: StoredCheckpoint,
    path: Path,
    reading: ReadOptions,
    skip_errors: bool,
    teacher: Encoder,
    language: str,
    seed: int,
    output: Path,
) -> str:
    """Saves the model, and returns how closely it follows the teacher."""
    result = distil(parent, _texts(path, reading, skip_errors), teacher, language, seed)
    save_checkpoint(checkpoint_of(result.student), output)
    return result.summary()


def _texts(path: Path, reading: ReadOptions, skip_errors: bool) -> Iterator[str]:
    with open_source(path, reading) as source:
        for block in source.blocks(text_columns(source)) if source.row_count else ():
            texts = texts_in(source, block, 0, skip_errors)
            yield from texts.filter(~Pairs(texts, texts).unusable()).to_pylist()
