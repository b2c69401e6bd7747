"""The few pairs of words, one from each text, of which one might stand for the other."""

from typing import NamedTuple

import torch
from torch import Tensor

from stsnn.tables.spellings import SpellingDetails
from stsnn.text import selection
from stsnn.text.ragged import take


class Texts(NamedTuple):
    """The left or the right texts of a batch."""

    ids: Tensor  # (words, pairs)
    is_own: Tensor  # (words, pairs): the other text has no word with its key
    starts: Tensor  # (pairs,): where the text starts among all words
    lengths: Tensor  # (pairs,)


class Candidates(NamedTuple):
    """A short word, and a long word of the other text: (candidates,) each."""

    shorts: Tensor  # where it is among all words
    longs: Tensor
    short_cells: Tensor  # where it is in `Search.is_own`
    long_cells: Tensor
    remaining: Tensor  # the words from the long one to the end of its text


class Search(NamedTuple):
    """The candidates of several batches, so that each rule runs once for all of them.

    They come in *runs*: for each batch those whose short word is on the left, and then for each
    batch those whose short word is on the right.
    """

    candidates: Candidates
    places: Tensor  # (3, candidates): the short and the long word's position, and the batch's pair
    run_sizes: list[int]
    is_own: Tensor  # of every padded text in turn


def find_candidates(
    batches: list[tuple[Texts, Texts]], details: SpellingDetails, reach: int
) -> Search:
    """The pairs of words that may start with the same letter, and are within `reach`.

    At least one of the two must be missing from the other text.
    """
    found = selection.find_each(
        [_are_alike(left, right, details, reach) for left, right in batches]
    )
    sizes = [cells.size(0) for cells in found]

    # (3, all pairs) for each side: where its texts start among words and cells, and their lengths
    left_extents: list[Tensor] = []
    right_extents: list[Tensor] = []
    is_own: list[Tensor] = []
    pairs: list[Tensor] = []
    first_cell, first_pair = 0, 0
    for index, batch in enumerate(batches):
        for texts, extents in [(batch[0], left_extents), (batch[1], right_extents)]:
            width, end = texts.ids.size(0), first_cell + texts.ids.numel()
            firsts = torch.arange(first_cell, end, width, device=texts.ids.device)
            extents.append(torch.stack([texts.starts, firsts, texts.lengths]))
            is_own.append(texts.is_own.t().flatten())
            first_cell = end
        pairs.append(found[index][:, 2] + first_pair)
        first_pair += batch[0].ids.size(1)

    on_left, on_right, pair = torch.cat(found).t().contiguous().unbind(0)
    every_pair = torch.cat(pairs)
    left = torch.cat(left_extents, 1).index_select(1, every_pair)
    right = torch.cat(right_extents, 1).index_select(1, every_pair)
    words = [left[0] + on_left, right[0] + on_right]
    cells = [left[1] + on_left, right[1] + on_right]
    candidates = Candidates(
        shorts=torch.cat(words),
        longs=torch.cat(words[::-1]),
        short_cells=torch.cat(cells),
        long_cells=torch.cat(cells[::-1]),
        remaining=torch.cat([right[2] - on_right, left[2] - on_left]),
    )
    places = torch.cat([on_left, on_right, on_right, on_left, pair, pair]).view(3, 2 * pair.size(0))
    return Search(candidates, places, sizes + sizes, torch.cat(is_own))


def chosen(found: Candidates, rows: Tensor) -> Candidates:
    return Candidates(
        take(found.shorts, rows),
        take(found.longs, rows),
        take(found.short_cells, rows),
        take(found.long_cells, rows),
        take(found.remaining, rows),
    )


def in_reach(reach: int, shape: list[int], left_size: Tensor, right_size: Tensor) -> Tensor | None:
    """(left words, right words, pairs), or None if all are. See `Spelling`."""
    if min(shape[0], shape[1]) <= reach:
        return None
    left = torch.arange(shape[0], dtype=torch.int32, device=left_size.device).view(-1, 1, 1)
    right = torch.arange(shape[1], dtype=torch.int32, device=left_size.device).view(-1, 1)
    apart = ((2 * left + 1) * right_size - (2 * right + 1) * left_size).abs_()
    return apart <= 2 * reach * torch.maximum(left_size, right_size)


def _are_alike(left: Texts, right: Texts, details: SpellingDetails, reach: int) -> Tensor:
    """(left words, right words, pairs)."""
    ours, theirs = take(details.initial_bits, left.ids), take(details.initial_bits, right.ids)
    is_alike = (ours.unsqueeze(1) & theirs).to(torch.bool)
    is_alike &= left.is_own.unsqueeze(1) | right.is_own
    is_near = in_reach(reach, list(is_alike.shape), left.lengths, right.lengths)
    return is_alike if is_near is None else is_alike & is_near
