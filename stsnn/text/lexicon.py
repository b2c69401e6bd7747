"""The distinct words of many texts, so that a table looks each one up once."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.text import selection
from stsnn.text.words import Words


class Lexicon(NamedTuple):
    """Distinct words by id. Id 0 is the empty word, which pads batches."""

    hashes: Tensor  # (ids,)
    characters: Tensor  # (characters,): the code points that `starts` points into
    starts: Tensor  # (ids,)
    lengths: Tensor  # (ids,)


def index_words(words: Words) -> tuple[Lexicon, Tensor]:
    """The lexicon, and each word's id in it: (words,) int32."""
    # Sorting is slow, so most repeats first find one of their kind through a table of slots.
    every_word = torch.arange(words.hashes.size(0), device=words.hashes.device)
    slots = (words.hashes >> 40).bitwise_and_((1 << 18) - 1)
    met = every_word.new_empty([1 << 18]).scatter_(0, slots, every_word).index_select(0, slots)
    representatives = torch.where(
        words.hashes.index_select(0, met) == words.hashes, met, every_word
    )
    remaining = selection.narrow(representatives == every_word)

    hashes, inverse = torch.unique(words.hashes[remaining], return_inverse=True)
    ids = torch.empty_like(every_word, dtype=torch.int32).scatter_(0, remaining, inverse.int() + 1)
    # Equal words are spelled alike, so it does not matter which occurrence a scatter keeps.
    example = torch.empty_like(hashes).scatter_(0, inverse, remaining)
    lexicon = Lexicon(
        hashes=functional.pad(hashes, [1, 0]),
        characters=words.characters,
        starts=functional.pad(words.starts[example], [1, 0]),
        lengths=functional.pad(words.lengths[example], [1, 0]),
    )
    return lexicon, ids.index_select(0, representatives)
