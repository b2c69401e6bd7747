"""How number words make up one number: part of the rule set "english-1".

Saved models' scores rest on these values being float64. Each is worked out once for a text, and
pairs then compare ranks, so that is all the float64 that a GPU is given.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.tables import cue_flags
from stsnn.tables.cues import CueDetails
from stsnn.text import ragged, selection


class Quantities(NamedTuple):
    """The numbers of many texts. A number may take several words."""

    places: Tensor  # (number words,): where each is among all words
    is_first: Tensor  # (number words,): it starts a number
    follows_and: Tensor  # (number words,)
    values: Tensor  # (numbers,) float64
    first_places: Tensor  # (numbers,): of its first word
    first_ids: Tensor  # (numbers,): that word's lexicon id
    ranks: Tensor  # (3, numbers) int32, from 1: by value; the lowest and highest that equal it
    offsets: Tensor  # (texts + 1,): where each text starts among the numbers
    most: int  # numbers in one text


def read_quantities(ids: Tensor, word_offsets: Tensor, cues: CueDetails) -> Quantities:
    """`ids` is each word's lexicon id."""
    every_kind = cues.flags.index_select(0, ids)
    places = ((every_kind & cue_flags.NUMBER) != 0).nonzero().squeeze(1)
    values = cues.values[ids[places]]
    is_scale = (every_kind[places] & cue_flags.SCALE) != 0
    follows_and = (every_kind[places - 1] & cue_flags.AND) != 0
    if places.size(0) == 0:
        ranks, offsets = ids.new_zeros([3, 0]), torch.zeros_like(word_offsets)
        return Quantities(places, is_scale, follows_and, values, places, ids[:0], ranks, offsets, 0)

    is_word = (every_kind[places] & cue_flags.NUMBER_WORD) != 0
    step = (places + 2 * torch.searchsorted(word_offsets, places, right=True)).diff()
    after_tens = is_word[:-1] & (values[:-1] >= 20) & (values[1:] < 10)  # twenty five
    joins = (step == 1) & (is_scale[1:] | (is_word[1:] & (is_scale[:-1] | after_tens)))
    joins |= (step == 2) & follows_and[1:] & is_scale[:-1] & is_word[1:]  # hundred and five
    joins &= is_scale[1:] | (values[1:] >= 1)  # a zero or a half would leave no trace
    joins &= ~_repeats_scale(values, is_scale, joins)
    is_first = functional.pad(~joins, [1, 0], value=1.0)

    before = ragged.offsets_of(is_first)  # (number words + 1,): the numbers that start earlier
    offsets = before[torch.searchsorted(places, word_offsets)]
    sizes = torch.zeros_like(places).index_add_(0, before[1:] - 1, torch.ones_like(places))
    count, several, longest, most = selection.read(
        [before[-1], (sizes > 1).sum(), sizes.max(), offsets.diff().max()]
    )
    starts = selection.find(is_first, count).squeeze(1)
    totals = values[starts]
    if several > 0:
        longer = selection.find(sizes > 1, several).squeeze(1)
        words = ragged.pad_each([values, is_scale], starts[longer], sizes[longer], longest)
        totals[longer] = _read_out(words[0], words[1])
    firsts = places[starts]
    return Quantities(
        places, is_first, follows_and, totals, firsts, ids[firsts], _ranks(totals), offsets, most
    )


def _repeats_scale(values: Tensor, is_scale: Tensor, joins: Tensor) -> Tensor:
    """(number words - 1,): a scale that ends its number, as in `one hundred and two hundred`.

    After a hundred the next scale must be thousands or more, and after those a smaller one of them.
    """
    chains = functional.pad((~joins).cumsum(0), [1, 0])
    is_large = values >= 1000
    counts = torch.stack([is_scale, is_scale & is_large]).cumsum(1)
    following = torch.searchsorted(counts, counts + 1)
    later = torch.where(is_large, following[1], following[0])
    is_found = later < values.size(0)
    later = later * is_found
    repeats = torch.where(is_large, values[later] >= values, ~is_large[later])
    return (is_scale & is_found & (chains[later] == chains) & repeats)[:-1] & ~is_scale[1:]


def _read_out(values: Tensor, is_scale: Tensor) -> Tensor:
    """(words, numbers) to (numbers,). A scale multiplies the words since the last thousands."""
    done, pending = torch.zeros_like(values[0]), values[0]
    for word in range(1, values.size(0)):
        closes = is_scale[word - 1] & (values[word - 1] >= 1000) & ~is_scale[word]
        done = done + pending * closes
        pending = pending * ~closes
        scaled = (pending * values[word]).clamp(-1e30, 1e30)
        pending = torch.where(is_scale[word], scaled, pending + values[word])
    return done + pending


def _ranks(values: Tensor) -> Tensor:
    """Equal is not exactly equal: 1.1 times a million is not 1,100,000 in floating point."""
    beyond = torch.stack([torch.full_like(values, -1e300), torch.full_like(values, 1e300)])
    bounds = values.expand_as(beyond)
    for _ in range(3):  # the tolerance spans no more floats than that
        further = torch.nextafter(bounds, beyond)
        is_equal = (further - values).abs() <= 2e-16 * (further.abs() + values.abs())
        bounds = torch.where(is_equal, further, bounds)
    ordered = values.sort()[0]
    own = torch.searchsorted(ordered, values, out_int32=True) + 1
    lowest = torch.searchsorted(ordered, bounds[0], out_int32=True) + 1
    highest = torch.searchsorted(ordered, bounds[1], out_int32=True, right=True)
    return torch.stack([own, lowest, highest])
