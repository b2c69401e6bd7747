"""Pairing the words of two texts one to one, by their keys."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.features import ngrams


class Aligned(NamedTuple):
    """(words, pairs) each."""

    is_inner: Tensor  # it counts, and lies between the texts' shared opening and shared ending
    is_matched: Tensor
    matches: Tensor  # the position of its match, or 0


def align(left: Tensor, right: Tensor) -> tuple[Aligned, Aligned]:
    """Match the words of two texts one to one, by key.

    The keys, (words, pairs), are 0 for padding and for ignored words. The common prefix and suffix
    are matched first. Between them, a key's first occurrence matches its first, its second the
    second, and so on. So a word of the shared prefix or suffix never matches a word elsewhere.
    """
    left_ranks, right_ranks = (left != 0).cumsum(0), (right != 0).cumsum(0)  # from 1
    left_size, right_size = left_ranks[-1], right_ranks[-1]
    width = max(left.size(0), right.size(0))
    shorter = torch.minimum(left_size, right_size)
    opening = _shared(left, left_ranks, right, right_ranks, width).minimum(shorter)
    left_back, right_back = left_size + 1 - left_ranks, right_size + 1 - right_ranks
    ending = _shared(left, left_back, right, right_back, width).minimum(shorter - opening)

    left_inner, left_turns = _turns(left, left_ranks, left_back, opening, ending)
    right_inner, right_turns = _turns(right, right_ranks, right_back, opening, ending)
    links = ngrams.same_words(left, right) & (left_turns.unsqueeze(1) == right_turns)
    return _aligned(links, left_inner), _aligned(links.transpose(0, 1), right_inner)


def _shared(
    left: Tensor, left_ranks: Tensor, right: Tensor, right_ranks: Tensor, width: int
) -> Tensor:
    """(pairs,): the length of the common prefix, with the keys ordered by their ranks."""
    by_rank = left.new_zeros([width + 2, left.size(1)])
    ours, theirs = (
        by_rank.scatter_add(0, left_ranks, left),
        by_rank.scatter_add(0, right_ranks, right),
    )
    return (ours == theirs)[1:].int().cumprod(0).sum(0)


def _turns(
    keys: Tensor, ranks: Tensor, back: Tensor, opening: Tensor, ending: Tensor
) -> tuple[Tensor, Tensor]:
    """Which words lie between the common prefix and suffix, and a number for each word.

    A word has the same key and number as its match, and as no other word.
    """
    is_inner = (keys != 0) & (ranks > opening) & (back > ending)
    outer = torch.where(ranks <= opening, -ranks, -back - 8192).short()
    return is_inner, torch.where(
        is_inner, ngrams.occurrence(ngrams.repeats(keys * is_inner)), outer
    )


def _aligned(links: Tensor, is_inner: Tensor) -> Aligned:
    places = torch.arange(1, links.size(1) + 1, dtype=torch.int16, device=links.device)
    found = (links * places.unsqueeze(1)).amax(1).long()
    return Aligned(is_inner, found > 0, (found - 1).clamp(min=0))


def crosses(matches: Tensor, is_linked: Tensor) -> Tensor:
    """(words, pairs): the word's match is out of order with that of an `is_linked` word."""
    highest = matches.masked_fill(~is_linked, -1).cummax(0)[0]
    lowest = matches.masked_fill(~is_linked, 8192).flip(0).cummin(0)[0].flip(0)
    return (highest > matches) | (lowest < matches)


def neighbours(is_counted: Tensor) -> tuple[Tensor, Tensor]:
    """(words, pairs) each: the position of the counted word before, and after; or -1."""
    places = torch.arange(is_counted.size(0), device=is_counted.device).unsqueeze(1)
    before = places.masked_fill(~is_counted, -1).cummax(0)[0]
    after = places.masked_fill(~is_counted, 8192).flip(0).cummin(0)[0].flip(0)
    after = after.masked_fill(after == 8192, -1)
    return (
        functional.pad(before[:-1], [0, 0, 1, 0], value=-1.0),
        functional.pad(after[1:], [0, 0, 0, 1], value=-1.0),
    )


def at(values: Tensor, places: Tensor) -> Tensor:
    """Each pair's `values` at `places`, and 0 where that is -1."""
    return values.gather(0, places.clamp(min=0)) * (places >= 0)
