"""A table from word vectors in word2vec's or GloVe's text format."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional
from tqdm import tqdm

from stsnn.errors import InputError
from stsnn.stored import pack_spellings
from stsnn.tables import quantising
from stsnn.tables.pieces import piece_buckets
from stsnn.tables.vectors import WordVectors
from stsnn.text.strings import as_words, words_of
from stsnn.text.tokenizer import Tokenizer

_BUCKETS = 16_384


def read_vectors(path: Path, tokenizer: Tokenizer, limit: int) -> WordVectors:
    """The file's first `limit` entries. Of entries that fold to the same word, the first is kept.

    Phrases are left out. A piece's vector is the mean of the words that have the piece.
    """
    entries = list(tqdm(_entries(path, limit), desc="reading vectors", unit=" words", disable=None))
    by_word: dict[str, NDArray[np.float32]] = {}
    for words, (_, vector) in zip(
        words_of([name for name, _ in entries], tokenizer), entries, strict=True
    ):
        if len(words) == 1:
            by_word.setdefault(words[0], vector)
    if not by_word:
        raise InputError(f"{path}: there are no word vectors")
    vectors = functional.normalize(torch.from_numpy(np.stack(list(by_word.values()))))

    spelled = as_words(list(by_word))
    buckets, offsets = piece_buckets(spelled.characters, spelled.starts, spelled.lengths, _BUCKETS)
    owners = torch.repeat_interleave(offsets.diff())[buckets.argsort(stable=True)]
    sizes = torch.bincount(buckets, minlength=_BUCKETS)
    pieces = functional.embedding_bag(owners, vectors - vectors.mean(0), sizes.cumsum(0) - sizes)
    piece_vectors, piece_weights = quantising.quantise(pieces)
    return WordVectors(
        spellings=pack_spellings(list(by_word)),
        vectors=quantising.quantise(vectors)[0],
        log_weights=torch.zeros(len(by_word) + 1),
        piece_vectors=piece_vectors,
        piece_weights=piece_weights,
    )


def _entries(path: Path, limit: int) -> Iterator[tuple[str, NDArray[np.float32]]]:
    dimensions = 0
    try:
        with path.open(encoding="utf-8-sig", newline="\n") as file:
            for number, line in enumerate(filter(str.strip, file), 1):
                fields = line.rstrip("\r\n ").replace("\t", " ").split(" ")
                if number == 1 and len(fields) == 2 and all(map(str.isdecimal, fields)):
                    dimensions, limit = int(fields[1]), limit + 1  # word2vec's header
                    continue
                if number > limit:
                    return
                dimensions = dimensions or len(fields) - 1
                yield _entry(fields, dimensions, f"{path}, entry {number}")
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not UTF-8 text; word2vec's binary format is not read"
        ) from error


def _entry(fields: list[str], dimensions: int, where: str) -> tuple[str, NDArray[np.float32]]:
    try:
        vector = np.array(fields[-dimensions:], dtype=np.float32)
    except ValueError:
        vector = None
    if (
        vector is None
        or len(fields) <= dimensions
        or dimensions == 0
        or not np.isfinite(vector).all()
    ):
        raise InputError(f"{where}: expected a word and {dimensions or 'its'} finite numbers")
    return " ".join(fields[:-dimensions]), vector
