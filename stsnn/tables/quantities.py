"""How number words make up one number: part of the rule set "english-1"."""

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.tables import cue_flags
from stsnn.text import ragged


def read_quantities(
    kinds: Tensor, values: Tensor, places: Tensor, follows_and: Tensor
) -> tuple[Tensor, Tensor]:
    """Each number's value, (numbers,), and which of the number words start one.

    The arguments are (number words,): cue flags, values, rising positions that leave a gap of 3 or
    more between texts, and whether the word before is "and".
    """
    if kinds.size(0) == 0:
        return values, follows_and
    is_scale, is_word = (kinds & cue_flags.SCALE) != 0, (kinds & cue_flags.NUMBER_WORD) != 0
    step = places.diff()
    after_tens = is_word[:-1] & (values[:-1] >= 20) & (values[1:] < 10)  # twenty five
    joins = (step == 1) & (is_scale[1:] | (is_word[1:] & (is_scale[:-1] | after_tens)))
    joins |= (step == 2) & follows_and[1:] & is_scale[:-1] & is_word[1:]  # hundred and five
    is_first = functional.pad(~joins, [1, 0], value=1.0)
    starts = is_first.nonzero().squeeze(1)
    lengths = functional.pad(starts, [0, 1], value=float(kinds.size(0))).diff()
    totals = values[starts]
    longer = (lengths > 1).nonzero().squeeze(1)
    if longer.size(0) > 0:
        starts, lengths = starts[longer], lengths[longer]
        totals[longer] = _read_out(
            ragged.pad(values, starts, lengths), ragged.pad(is_scale, starts, lengths)
        )
    return totals, is_first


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
