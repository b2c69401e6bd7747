"""The analysis of single texts, before any two are compared."""

from typing import NamedTuple

import torch
from torch import Tensor

from stsnn.spelling.tokens import Tokens
from stsnn.tables.base import Entries
from stsnn.tables.quantities import Quantities
from stsnn.text import ragged
from stsnn.text.words import Words


class Extents(NamedTuple):
    """Where each text lies among all words and characters: (texts,) int32 each."""

    word_starts: Tensor
    word_lengths: Tensor
    character_starts: Tensor
    character_lengths: Tensor


class ViewAnalysis(NamedTuple):
    words: Words
    is_chosen: Tensor  # (all words of the texts,): the view has the word
    ids: Tensor  # (words,): each word's lexicon id
    extents: Extents
    entries: dict[str, Entries]  # by table
    quantities: dict[str, Quantities]  # by table of cues
    vectors: dict[str, Tensor]  # by table, (texts, dimensions): sentence vectors
    unsummed: dict[str, Entries]  # the tables whose sentence vectors are left to each batch
    tokens: Tokens | None  # for a model that sees through spelling


class Analysis(NamedTuple):
    views: list[ViewAnalysis]
    hashes: Tensor  # (texts,): equal for the same words in the same order
    lengths: Tensor  # (texts,): in words
    is_blank: Tensor  # (texts,)


def extents_of(words: Words, with_characters: bool) -> Extents:
    """Characters are located only on request, and only words that lie end to end can be."""
    offsets = words.word_offsets.int()
    characters = torch.zeros_like(offsets)
    if with_characters:
        characters = ragged.offsets_of(words.lengths)[offsets].int()
    return Extents(offsets[:-1], offsets.diff(), characters[:-1], characters.diff())
