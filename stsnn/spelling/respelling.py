"""Finding the words of a pair that differ only in spelling, and giving them one key."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.spelling import rules
from stsnn.spelling.candidates import Candidates, Search, chosen
from stsnn.spelling.tokens import Tokens, has
from stsnn.tables import spelling_flags
from stsnn.tables.spellings import SpellingDetails
from stsnn.text import ragged, selection
from stsnn.text.hashing import position_keys, scramble
from stsnn.text.ragged import take
from stsnn.text.words import Words


class ReadWords(NamedTuple):
    """All words of an analysis."""

    words: Words
    ids: Tensor
    flags: Tensor  # of their tokens
    details: SpellingDetails


class Respellings(NamedTuple):
    """A short word, and one of the long words that it stands for: (respellings,) each."""

    shorts: Tensor
    longs: Tensor
    pairs: Tensor
    is_first: Tensor


def find_respellings(read: ReadWords, search: Search) -> list[Respellings]:
    """For each run of the search."""
    # The short word of an address may be in both texts, if it stands where the long one does:
    # St Mary St, St Mary Street
    conventional = spelling_flags.WORD | spelling_flags.DECISIVE | spelling_flags.LONG_FORM
    is_conventional = (take(read.flags, search.candidates.shorts) & conventional) == conventional
    may_stand = take(search.is_own, search.candidates.short_cells) | (
        is_conventional & (search.places[0] == search.places[1])
    )
    rows = selection.narrow(may_stand)
    found = _spans(read, search.is_own, take(may_stand, rows), chosen(search.candidates, rows))
    spans = torch.zeros_like(search.candidates.shorts).index_copy_(0, rows, found)
    offsets, ends = ragged.offsets_of(spans), [0]
    for size in search.run_sizes:
        ends.append(ends[-1] + size)
    bounds = selection.read([offsets[end] for end in ends])

    owners = torch.repeat_interleave(spans, output_size=bounds[-1])
    steps = torch.arange(bounds[-1], device=rows.device) - take(offsets, owners)
    shorts, longs, pairs = search.places.index_select(1, owners).unbind(0)
    longs, is_first = longs + steps, steps == 0
    return [
        Respellings(shorts[start:end], longs[start:end], pairs[start:end], is_first[start:end])
        for start, end in zip(bounds[:-1], bounds[1:])  # noqa: B905, RUF007
    ]


def _spans(read: ReadWords, is_own: Tensor, may_stand: Tensor, found: Candidates) -> Tensor:
    """(candidates,): how many long words the short one stands for. A later rule prevails."""
    short, long = _spelled(read, found.shorts), _spelled(read, found.longs)
    is_open = may_stand & ~has(short.flags, spelling_flags.MARKED)
    is_open = is_open & ~has(short.flags | long.flags, spelling_flags.COMBINED)
    ids = take(read.ids, torch.stack([found.shorts, found.longs]))
    initials = take(read.details.initials, ids)
    is_plain = is_open & take(is_own, found.short_cells) & (initials[0] == initials[1])
    is_plain = is_plain & ~has(short.flags, spelling_flags.NUMBER)
    is_plain = is_plain & ~has(long.flags, spelling_flags.MARKED) & (short.lengths <= 24)
    is_prose = is_plain & ~has(short.flags, spelling_flags.EXACT)  # no path or formula
    is_single = is_prose & take(is_own, found.long_cells) & (long.lengths <= 24)
    is_single = (
        is_single & has(long.flags, spelling_flags.WORD) & ~has(long.flags, spelling_flags.EXACT)
    )
    gap, is_brief = long.lengths - short.lengths, (short.lengths >= 2) & (short.lengths <= 6)
    may_join, may_be_initials = _quick_tests(read, found)
    may_join = may_join & ~has(short.flags, spelling_flags.SOLID)
    typos, joins, abbreviations, initialled, listed = [
        rows.squeeze(1)
        for rows in selection.find_each(
            [
                is_single & has(short.flags, spelling_flags.UNKNOWN) & (gap.abs() <= 1),
                is_prose & may_join & (gap < 0) & ~has(long.flags, spelling_flags.ARTICLE),
                is_single & is_brief & has(short.flags, spelling_flags.SHORT) & (gap >= 2),
                is_plain & may_be_initials & is_brief & has(short.flags, spelling_flags.INITIALS),
                is_open & has(short.flags, spelling_flags.LONG_FORM),
            ]
        )
    ]

    name = spelling_flags.MARKED | spelling_flags.ACCENTED
    lacks_accents = ((short.flags & name) == name) & ~has(long.flags, spelling_flags.MARKED)
    lacks_accents &= take(is_own, found.short_cells) & (ids[0] == ids[1])
    spans, characters = lacks_accents.long(), read.words.characters
    if typos.size(0) > 0:
        _prevail(spans, typos, rules.is_typo(characters, _at(short, typos), _at(long, typos)))
    if joins.size(0) > 0:
        _prevail(spans, joins, _joined(read, _at(short, joins), chosen(found, joins)))
    if abbreviations.size(0) > 0:
        ours, theirs = _at(short, abbreviations), _at(long, abbreviations)
        _prevail(spans, abbreviations, rules.is_abbreviation(characters, ours, theirs))
    if initialled.size(0) > 0:
        counts = _initialled(read, is_own, _at(short, initialled), chosen(found, initialled))
        _prevail(spans, initialled, counts)
    if listed.size(0) > 0:
        _prevail(spans, listed, _listed(read, is_own, chosen(found, listed)))
    return spans


def _quick_tests(read: ReadWords, found: Candidates) -> tuple[Tensor, Tensor]:
    """Whether the short word's second letter allows words run together, and allows initials."""
    openings = read.details.openings
    letters = take(openings, take(read.ids, found.shorts)) >> 16
    seconds = take(openings, take(read.ids, found.longs)) >> 16
    goes_on = found.remaining > 1
    following = found.longs + goes_on
    opens_next = ~has(letters ^ take(openings, take(read.ids, following)), 0xFFFF)
    is_passed = has(take(read.flags, following), spelling_flags.FUNCTION)
    return (
        goes_on & torch.where(seconds == 0, opens_next, letters == seconds),
        goes_on & (opens_next | is_passed),
    )


def _joined(read: ReadWords, short: rules.Spelled, found: Candidates) -> Tensor:
    lengths = _following(read.words.lengths, found.longs, found.remaining, 3)
    first = take(read.words.starts, found.longs)
    return rules.joined_words(read.words.characters, short, first, lengths)


def _initialled(read: ReadWords, is_own: Tensor, short: rules.Spelled, found: Candidates) -> Tensor:
    starts = _following(read.words.starts, found.longs, found.remaining, 9)
    ids = _following(read.ids, found.longs, found.remaining, 9)
    return rules.initialled_words(
        read.words.characters,
        short,
        take(read.words.characters, starts) * (ids > 0),
        _following(read.flags, found.longs, found.remaining, 9),
        _following(is_own, found.long_cells, found.remaining, 9),
    )


def _listed(read: ReadWords, is_own: Tensor, found: Candidates) -> Tensor:
    """The number of words in the longest listed long form that matches here, or 0.

    At least one of those words must be missing from the short word's text.
    """
    listings = take(read.details.listings, take(read.ids, found.shorts))
    # (1 + words, forms, candidates)
    forms = read.details.long_forms.index_select(0, listings).permute(2, 1, 0)
    listed, width = forms[1:], forms.size(0) - 1
    keys = take(read.details.keys, _following(read.ids, found.longs, found.remaining, width))
    is_new = _following(is_own, found.long_cells, found.remaining, width).unsqueeze(1)
    is_listed = listed != 0
    fits = forms[0] == take(read.words.characters, take(read.words.starts, found.longs))
    fits = fits & ((keys.unsqueeze(1) == listed) | ~is_listed).all(0) & (is_new & is_listed).any(0)
    return (is_listed.sum(0) * fits).amax(0)


def respelled(long: Tokens, short: Tokens, found: Respellings) -> Tokens:
    """`long`, with each word given the key of its short form; of several, the highest key."""
    if found.pairs.size(0) == 0:
        return long
    cells = found.longs * long.keys.size(1) + found.pairs
    keys = long.keys.flatten().scatter_reduce(
        0, cells, short.keys[found.shorts, found.pairs], "amax", include_self=False
    )
    number_sign = spelling_flags.LEAD_IN | spelling_flags.SKIPPED
    is_skipped = (short.flags[found.shorts, found.pairs] & number_sign) == number_sign
    marked = take(long.flags, cells) | (
        (is_skipped | ~found.is_first).int() * spelling_flags.SKIPPED
    )
    flags = long.flags.flatten().scatter_reduce(0, cells, marked, "amax")
    return Tokens(keys.view_as(long.keys), flags.view_as(long.flags))


def counted_words(own: Tokens, other: Tokens) -> Tensor:
    """(words, pairs): not padding, not skipped, and not the `?` of two texts that both ask."""
    both_ask = has(own.flags[0] & other.flags[0], spelling_flags.ASKS)
    passed = (both_ask.int() * spelling_flags.QUESTION_MARK) | spelling_flags.SKIPPED
    return own.keys.to(torch.bool) & ~(own.flags & passed).to(torch.bool)


def is_only_respelled(left: Tokens, right: Tokens) -> Tensor:
    """(pairs,): the words that count have the same keys in the same order, and there are some."""
    ours, theirs = left.keys * counted_words(left, right), right.keys * counted_words(right, left)
    # Few pairs have the same keys in any order, and a sum is quicker to take than a hash.
    pairs = selection.narrow(ours.sum(0) == theirs.sum(0))
    hashes = _sequence_hash(ours[:, pairs])
    is_same = (hashes == _sequence_hash(theirs[:, pairs])) & (hashes != 0)
    return is_same.new_zeros([ours.size(1)]).index_copy_(0, pairs, is_same)


def _sequence_hash(keys: Tensor) -> Tensor:
    """(pairs,): of the keys that are not 0, in their order."""
    factors = functional.pad(position_keys(keys.size(0), keys.device), [1, 0])
    return (scramble(keys) * take(factors, (keys != 0).cumsum(0))).sum(0)


def _prevail(spans: Tensor, rows: Tensor, counts: Tensor) -> None:
    spans.index_copy_(0, rows, torch.where(counts > 0, counts.long(), take(spans, rows)))


def _at(words: rules.Spelled, rows: Tensor) -> rules.Spelled:
    return rules.Spelled(
        take(words.starts, rows), take(words.lengths, rows), take(words.flags, rows)
    )


def _spelled(read: ReadWords, places: Tensor) -> rules.Spelled:
    return _at(rules.Spelled(read.words.starts, read.words.lengths, read.flags), places)


def _following(values: Tensor, first: Tensor, remaining: Tensor, count: int) -> Tensor:
    """(count, candidates): the values from `first` on, and 0 beyond its text."""
    steps = torch.arange(count, device=first.device).unsqueeze(1)
    is_word = steps < remaining
    return take(values, first + steps * is_word) * is_word
