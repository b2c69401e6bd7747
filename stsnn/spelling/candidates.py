"""The few pairs of words, one from each text, of which one might stand for the other."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.spelling.tokens import has
from stsnn.tables import spelling_flags
from stsnn.tables.spellings import SpellingDetails
from stsnn.text.ragged import take


class Texts(NamedTuple):
    """A batch's left texts and then its right texts, so that one pass serves both directions.

    Each is (words + 1, texts), with 0 for padding. A *cell* is a flat position in them.
    """

    ids: Tensor
    flags: Tensor
    is_own: Tensor  # the other text has no word with its key
    word_starts: Tensor  # (texts,): where the text starts among all words
    lengths: Tensor  # (texts,)


class Candidates(NamedTuple):
    """(candidates,) each: the cell of a short word, and that of a long word in the other text."""

    shorts: Tensor
    longs: Tensor


def find_candidates(texts: Texts, details: SpellingDetails, reach: int) -> Candidates:
    """Each own word, with each word of the other text that begins alike and is within `reach`."""
    width, count = texts.ids.size(0), texts.ids.size(1)
    position, text = texts.is_own.nonzero().unbind(1)
    shorts, other = position * count + text, text + count // 2
    other = other - count * (other >= count)

    # Most words can only be others run together, so their second character must match as well.
    loose = spelling_flags.UNKNOWN | spelling_flags.SHORT | spelling_flags.INITIALS
    is_loose = has(take(texts.flags, shorts), loose | spelling_flags.LONG_FORM)
    initials = take(details.initials, texts.ids)
    beginnings = torch.cat([_openings(details, texts.ids).t(), initials.t()])
    layer = is_loose * count
    ours = take(beginnings, (layer + text) * width + position)
    is_alike = beginnings.index_select(0, layer + other) == ours.unsqueeze(1)
    if width - 1 > reach:
        places = torch.arange(width, dtype=torch.int32, device=position.device)
        sizes = [take(texts.lengths, side).unsqueeze(1) for side in [text, other]]
        is_alike &= is_within(reach, position.int().unsqueeze(1), places, sizes[0], sizes[1])

    rows, positions = is_alike.nonzero().unbind(1)
    shorts, longs = take(shorts, rows), positions * count + take(other, rows)
    kept = (take(initials, shorts) == take(initials, longs)) & (take(texts.ids, longs) > 0)
    return chosen(Candidates(shorts, longs), kept.nonzero().squeeze(1))


def chosen(candidates: Candidates, rows: Tensor) -> Candidates:
    return Candidates(take(candidates.shorts, rows), take(candidates.longs, rows))


def is_within(
    reach: int, left: Tensor, right: Tensor, left_size: Tensor, right_size: Tensor
) -> Tensor:
    """For positions in two texts of these sizes: see `Spelling`."""
    apart = ((2 * left + 1) * right_size - (2 * right + 1) * left_size).abs_()
    return apart <= 2 * reach * torch.maximum(left_size, right_size)


def _openings(details: SpellingDetails, ids: Tensor) -> Tensor:
    """As `SpellingDetails.openings`, but a one-letter word goes on into the next word."""
    own = take(details.openings, ids)
    following = functional.pad(own[1:], [0, 0, 0, 1]) << 16
    return own + following * (1 - (own >> 16).clamp_(max=1))
