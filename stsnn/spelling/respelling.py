"""Finding the words of a pair that differ only in spelling, and giving them one key."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.spelling import rules
from stsnn.spelling.tokens import Tokens, has
from stsnn.tables import spelling_flags
from stsnn.tables.spellings import SpellingDetails
from stsnn.text.hashing import position_keys, scramble
from stsnn.text.words import Words


class SpelledSide(NamedTuple):
    ids: Tensor  # (words, pairs)
    tokens: Tokens
    is_own: Tensor  # (words, pairs): the other text has no word with its key
    word_starts: Tensor  # (pairs,): where the text starts among all words


class Respellings(NamedTuple):
    """A short word, and one of the long words that it stands for: (cells,) each."""

    shorts: Tensor
    longs: Tensor
    pairs: Tensor
    is_first: Tensor


def find_respellings(
    words: Words, details: SpellingDetails, short: SpelledSide, long: SpelledSide, cells: Tensor
) -> Respellings:
    """`cells` is (candidates, 3): an own word of `short`, one of `long`, and their pair."""
    at, other, pair = cells.unbind(1)
    own, theirs = short.word_starts[pair] + at, long.word_starts[pair] + other
    flags = short.tokens.flags[at, pair]
    ours = rules.Spelled(words.starts[own], words.lengths[own], flags)
    first = rules.Spelled(
        words.starts[theirs], words.lengths[theirs], long.tokens.flags[other, pair]
    )
    is_plain = ~has(flags, spelling_flags.NUMBER | spelling_flags.MARKED)
    is_plain = is_plain & ~has(first.flags, spelling_flags.MARKED) & (ours.lengths <= 24)
    is_single = is_plain & long.is_own[other, pair] & (first.lengths <= 24)
    is_single = is_single & has(first.flags, spelling_flags.WORD)
    # A path or a formula has no typos, but its units and names may be short.
    is_typed = is_single & ~has(flags | first.flags, spelling_flags.EXACT)
    gap, is_brief = first.lengths - ours.lengths, (ours.lengths >= 2) & (ours.lengths <= 6)
    spans = torch.zeros_like(at)  # how many long words the short one stands for

    rows = _rows(is_plain & (gap < 0) & ~has(first.flags, spelling_flags.ARTICLE))
    if rows.size(0) > 0:
        places, is_word = _run(long, other[rows], pair[rows], 3)
        lengths = words.lengths[(long.word_starts[pair[rows]] + places) * is_word] * is_word
        spans[rows] = rules.joined_words(
            words.characters, _take(ours, rows), first.starts[rows], lengths
        )

    rows = _rows(is_typed & has(flags, spelling_flags.UNKNOWN) & (gap.abs() <= 1) & (spans == 0))
    if rows.size(0) > 0:
        spans[rows] = rules.is_typo(words.characters, _take(ours, rows), _take(first, rows)).long()

    rows = _rows(is_single & is_brief & has(flags, spelling_flags.SHORT) & (gap >= 2))
    if rows.size(0) > 0:
        found = rules.is_abbreviation(words.characters, _take(ours, rows), _take(first, rows))
        spans[rows] = found.long()

    rows = _rows(is_plain & is_brief & has(flags, spelling_flags.INITIALS))
    if rows.size(0) > 0:
        places, is_word = _run(long, other[rows], pair[rows], 9)
        starts = words.starts[(long.word_starts[pair[rows]] + places) * is_word]
        counts = rules.initialled_words(
            words.characters,
            _take(ours, rows),
            words.characters[starts] * is_word,
            long.tokens.flags[places, pair[rows]] * is_word,
            long.is_own[places, pair[rows]],
        )
        spans[rows] = torch.where(counts > 0, counts, spans[rows])

    rows = _rows(has(flags, spelling_flags.LONG_FORM) & ~has(flags, spelling_flags.MARKED))
    if rows.size(0) > 0:
        places, is_word = _run(long, other[rows], pair[rows], 2)
        listed = details.long_forms[short.ids[at[rows], pair[rows]]].t()
        keys = details.keys[long.ids[places, pair[rows]]] * is_word
        is_new = (long.is_own[places, pair[rows]] & is_word & (listed != 0)).any(0)
        found = ((keys == listed) | (listed == 0)).all(0) & is_new
        spans[rows] = torch.where(found, (listed != 0).sum(0), spans[rows])

    rows = torch.repeat_interleave(spans)
    steps = torch.arange(rows.size(0), device=rows.device) - (spans.cumsum(0) - spans)[rows]
    return Respellings(at[rows], other[rows] + steps, pair[rows], steps == 0)


def respelled(long: Tokens, short: Tokens, found: Respellings) -> Tokens:
    """`long`, whose words take the key of the one that stands for them; of several, the highest."""
    if found.pairs.size(0) == 0:
        return long
    cells = found.longs * long.keys.size(1) + found.pairs
    keys = long.keys.flatten().scatter_reduce(
        0, cells, short.keys[found.shorts, found.pairs], "amax", include_self=False
    )
    flags, later = long.flags.flatten().clone(), cells[~found.is_first]
    flags[later] = flags[later] | spelling_flags.SKIPPED
    return Tokens(keys.view_as(long.keys), flags.view_as(long.flags))


def counted_words(own: Tokens, other: Tokens) -> Tensor:
    """(words, pairs): not padding, not skipped, and not the `?` of two texts that both ask."""
    both_ask = has(own.flags[0] & other.flags[0], spelling_flags.ASKS)
    passed = (both_ask.int() * spelling_flags.QUESTION_MARK) | spelling_flags.SKIPPED
    return (own.keys != 0) & ((own.flags & passed) == 0)


def is_only_respelled(left: Tokens, right: Tokens) -> Tensor:
    """(pairs,): the words that count have the same keys in the same order, and there are some."""
    ours = _sequence_hash(left.keys, counted_words(left, right))
    return (ours == _sequence_hash(right.keys, counted_words(right, left))) & (ours != 0)


def _sequence_hash(keys: Tensor, counts: Tensor) -> Tensor:
    factors = functional.pad(position_keys(keys.size(0), keys.device), [1, 0])
    ranks = counts.cumsum(0, dtype=torch.int32) * counts
    return (scramble(keys) * factors.index_select(0, ranks.flatten()).view_as(keys)).sum(0)


def _rows(chosen: Tensor) -> Tensor:
    return chosen.nonzero().squeeze(1)


def _take(words: rules.Spelled, rows: Tensor) -> rules.Spelled:
    return rules.Spelled(words.starts[rows], words.lengths[rows], words.flags[rows])


def _run(side: SpelledSide, first: Tensor, pair: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """(count, candidates): the positions from `first` on, and which of them hold a word."""
    places = first + torch.arange(count, device=first.device).unsqueeze(1)
    inside = places.clamp(max=side.ids.size(0) - 1)
    return inside, (places == inside) & (side.ids[inside, pair] > 0)
