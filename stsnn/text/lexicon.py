"""The distinct words of many texts, so that a table looks each one up once."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.text.words import Words


class Lexicon(NamedTuple):
    """Distinct words by id. Id 0 is the empty word, which pads batches."""

    hashes: Tensor  # (ids,)
    characters: Tensor  # (characters,): the code points that `starts` points into
    starts: Tensor  # (ids,)
    lengths: Tensor  # (ids,)


def index_words(words: Words) -> tuple[Lexicon, Tensor]:
    """The lexicon, and each word's id in it: (words,) int32."""
    hashes, inverse = torch.unique(words.hashes, return_inverse=True)
    every_word = torch.arange(inverse.size(0), device=inverse.device)
    # Equal words are spelled alike, so it does not matter which occurrence the scatter keeps.
    example = torch.empty_like(hashes).scatter_(0, inverse, every_word)
    lexicon = Lexicon(
        hashes=functional.pad(hashes, [1, 0]),
        characters=words.characters,
        starts=functional.pad(words.starts[example], [1, 0]),
        lengths=functional.pad(words.lengths[example], [1, 0]),
    )
    return lexicon, inverse.int() + 1
