"""Texts as bags of words, and the rows of a table that fitting on groups may move."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor
from torch.nn import functional

from stsnn.errors import InputError
from stsnn.model.similarity import SimilarityModel
from stsnn.runtime.engine import Rows
from stsnn.runtime.pairs import text_sizes
from stsnn.storage.arrays import Arrays
from stsnn.stored import pack_spellings
from stsnn.tables import quantising
from stsnn.tables.contextual import ContextualVectors
from stsnn.tables.integer_vectors import IntegerVectors
from stsnn.tables.vectors import WordVectors
from stsnn.text import ragged
from stsnn.text.lexicon import Lexicon, index_words
from stsnn.text.strings import as_words, spell, split_strings
from stsnn.text.words import hash_texts, is_first_occurrence

_BYTES_AT_ONCE, _WORDS_AT_ONCE = 1 << 21, 1 << 14
_LEAST_TEXTS = 3  # that hold an unknown word, for it to get a row
_MOST_NEW_WORDS = 8192  # 2.7 MB, for `default`


class Bags(NamedTuple):
    spellings: list[str]  # by id
    ids: Tensor  # (words,) int32
    is_first: Tensor  # (words,): in its text
    offsets: Tensor  # (texts + 1,)
    identities: Rows  # (texts,): equal for the same words in the same order; 0 for no words

    def of(self, rows: Rows) -> tuple[Tensor, Tensor]:
        """These texts' ids, and their offsets."""
        lengths, starts = self._extents(rows)
        return ragged.gather(self.ids, starts, lengths), ragged.offsets_of(lengths)

    def frequencies(self, rows: Rows) -> Tensor:
        """(ids,): how many of these texts hold the word."""
        counts = self.offsets.new_zeros(len(self.spellings))
        for some in np.split(rows, range(4096, len(rows), 4096)):
            lengths, starts = self._extents(some)
            firsts = self.of(some)[0][ragged.gather(self.is_first, starts, lengths)]
            counts += firsts.bincount(minlength=len(counts))
        return counts

    def _extents(self, rows: Rows) -> tuple[Tensor, Tensor]:
        texts = torch.from_numpy(rows).to(self.ids.device)
        return self.offsets[texts + 1] - self.offsets[texts], self.offsets[texts]


class Start(NamedTuple):
    """What a table holds for each id, before the fit."""

    rows: Tensor  # (ids,): -1 for an unknown word
    vectors: Tensor  # (ids, dimensions), of unit length
    weights: Tensor  # (ids,)
    window: list[Tensor]  # as in `Entries`; the fit leaves it as it is


class Moves(NamedTuple):
    """What a fit adds to some words' unit vectors and to their log weights."""

    ids: Tensor  # (moved,)
    shifts: Tensor  # (moved, dimensions + 1): the last is for the log weight


def movable_tables(model: SimilarityModel) -> list[str]:
    """The tables of word vectors, starting with one whose centroids serve search."""
    reads = [
        (not feature.serves_search, feature.table)
        for view, feature in model.features()
        if model.forms[view] == "surface"
        and feature.table in model.tables
        and isinstance(model.tables[feature.table], WordVectors | IntegerVectors)
    ]
    if not reads or min(reads)[0]:
        raise InputError(
            "fitting on groups moves the word vectors that search uses, and this model has none; "
            "start from default, or fit this one on pairs"
        )
    return list(dict.fromkeys(table for _, table in sorted(reads)))


def read_bags(model: SimilarityModel, texts: pa.LargeStringArray) -> Bags:
    runs = np.unique(text_sizes(texts).cumsum() // _BYTES_AT_ONCE, return_index=True)[1].tolist()
    known: dict[str, int] = {}
    parts = []
    for start, stop in zip([0, *runs[1:]], [*runs[1:], len(texts)], strict=True):
        words = split_strings(texts[start:stop].to_pylist(), model.tokenizer).words
        lexicon, ids = index_words(words)
        shared = ids.new_tensor([known.setdefault(word, len(known)) for word in spell(lexicon)])
        lengths = words.word_offsets.diff()
        identities = (hash_texts(words) | 1) * (lengths > 0)
        parts.append((shared[ids], is_first_occurrence(words), lengths, identities))
    ids, is_first, lengths, identities = map(torch.cat, zip(*parts, strict=True))
    return Bags(list(known), ids, is_first, ragged.offsets_of(lengths), identities.cpu().numpy())


def look_up(table: WordVectors | IntegerVectors, bags: Bags) -> Start:
    parts = []
    for start in range(0, len(bags.spellings), _WORDS_AT_ONCE):
        words = as_words(bags.spellings[start : start + _WORDS_AT_ONCE])
        fields = words.hashes, words.characters, words.starts, words.lengths
        entries = table(Lexicon(*(field.to(bags.ids.device) for field in fields)))
        parts.append((entries.rows, functional.normalize(entries.vectors), entries.weights))
    rows, vectors, weights = (torch.cat(field).detach() for field in zip(*parts, strict=True))
    window = []
    if isinstance(table, ContextualVectors):
        window = table.window(table.window_classes[rows].int(), table.window_rows)
    return Start(rows, vectors, weights, window)


def movable_ids(start: Start, frequencies: Tensor) -> Tensor:
    """The known words that occur, and the most frequent of the unknown ones."""
    counts, ids = (frequencies * (start.rows < 0)).sort(descending=True, stable=True)
    known = ((start.rows >= 0) & (frequencies > 0)).nonzero().squeeze(1)
    return torch.cat([known, ids[counts >= _LEAST_TEXTS][:_MOST_NEW_WORDS]])


def moved_table(
    arrays: Arrays, spellings: list[str], start: Start, moves: Moves, strength: float
) -> Arrays:
    """A stored table with `strength` of the moves made, and rows added for its new words."""
    shifts = strength * moves.shifts
    vectors, _ = quantising.quantise(start.vectors[moves.ids] + shifts[:, :-1])
    if arrays["vectors"].dtype != np.int8:
        vectors = quantising.unpack(vectors)
    log_weights = start.weights[moves.ids].log() + shifts[:, -1]
    rows = start.rows[moves.ids].cpu().numpy()
    is_new = rows < 0

    def updated(
        old: np.typing.NDArray[np.generic], values: Tensor
    ) -> np.typing.NDArray[np.generic]:
        new = values.cpu().numpy()
        size = len(arrays["vectors"])  # the weight of unknown words follows, and stays last
        table = np.concatenate([old[:size], new[is_new], old[size:]])
        table[rows[~is_new]] = new[~is_new]
        return table

    added = [spellings[at] for at in moves.ids.cpu().numpy()[is_new]]
    if (classes := arrays.get("window_classes")) is not None:  # new words keep the unknown's class
        arrays = arrays | {"window_classes": np.pad(classes, (0, len(added)), "edge")}
    return arrays | {
        "spellings": np.append(arrays["spellings"], pack_spellings(["", *added]).numpy()),
        "vectors": updated(arrays["vectors"], vectors),
        "log_weights": updated(arrays["log_weights"], log_weights),
    }
