"""The words of many texts, and the ways to derive other words from them."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from stsnn.text import ragged
from stsnn.text.hashing import hash_words, scramble


class Words(NamedTuple):
    characters: Tensor  # (characters,) int32: the folded code points that `starts` points into
    starts: Tensor  # (words,)
    lengths: Tensor  # (words,)
    hashes: Tensor  # (words,) int64
    word_offsets: Tensor  # (texts + 1,): where each text starts among the words


def packed_words(characters: Tensor, character_offsets: Tensor, word_offsets: Tensor) -> Words:
    """Words that lie end to end in `characters`."""
    hashes = hash_words(characters, character_offsets)
    return Words(characters, character_offsets[:-1], character_offsets.diff(), hashes, word_offsets)


def repack(words: Words) -> Words:
    """The same words, end to end again, so that each text is one run of characters."""
    characters = ragged.gather(words.characters, words.starts, words.lengths)
    starts = ragged.offsets_of(words.lengths)[:-1]
    return Words(characters, starts, words.lengths, words.hashes, words.word_offsets)


def select(words: Words, keep: Tensor) -> Words:
    """Each text less the words where `keep`, (words,), is false."""
    kept = keep.nonzero().squeeze(1)
    offsets = torch.searchsorted(kept, words.word_offsets)
    return Words(
        words.characters, words.starts[kept], words.lengths[kept], words.hashes[kept], offsets
    )


def join_words(groups: Sequence[Words]) -> Words:
    """The texts of each group in turn."""
    shifts = itertools.accumulate((len(words.characters) for words in groups), initial=0)
    return Words(
        torch.cat([words.characters for words in groups]),
        torch.cat([words.starts + shift for words, shift in zip(groups, shifts, strict=False)]),
        torch.cat([words.lengths for words in groups]),
        torch.cat([words.hashes for words in groups]),
        ragged.offsets_of(torch.cat([words.word_offsets.diff() for words in groups])),
    )


def is_first_occurrence(words: Words) -> Tensor:
    """(words,): the word has not yet stood in its text."""
    texts = torch.repeat_interleave(words.word_offsets.diff())
    keys, order = (scramble(words.hashes) + texts).sort(stable=True)
    is_first = torch.cat([torch.ones_like(keys[:1]), keys.diff()]) != 0
    return torch.empty_like(is_first).scatter_(0, order, is_first)


def change_endings(
    words: Words, chosen: Tensor, cuts: Tensor, endings: Tensor, starts: Tensor, lengths: Tensor
) -> Words:
    """Cut `cuts` characters off the `chosen` words, and add the given runs of `endings`."""
    kept = words.lengths[chosen] - cuts
    added = ragged.gather(
        torch.cat([words.characters, endings]),
        torch.stack([words.starts[chosen], starts + words.characters.size(0)], 1).flatten(),
        torch.stack([kept, lengths], 1).flatten(),
    )
    offsets = ragged.offsets_of(kept + lengths)
    return Words(
        characters=torch.cat([words.characters, added]),
        starts=words.starts.index_copy(0, chosen, offsets[:-1] + words.characters.size(0)),
        lengths=words.lengths.index_copy(0, chosen, offsets.diff()),
        hashes=words.hashes.index_copy(0, chosen, hash_words(added, offsets)),
        word_offsets=words.word_offsets,
    )


def hash_texts(words: Words) -> Tensor:
    """(texts,): equal where texts have the same words in the same order."""
    return hash_words(scramble(words.hashes), words.word_offsets)
