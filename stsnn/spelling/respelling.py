"""Finding the words of a pair that differ only in spelling, and giving them one key."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.spelling import rules
from stsnn.spelling.candidates import Candidates, Texts, chosen
from stsnn.spelling.tokens import Tokens, has
from stsnn.tables import spelling_flags
from stsnn.tables.spellings import SpellingDetails
from stsnn.text.hashing import position_keys, scramble
from stsnn.text.ragged import take
from stsnn.text.words import Words


class Respellings(NamedTuple):
    """A short word, and one of the long words that it stands for: (respellings,) each."""

    shorts: Tensor
    longs: Tensor
    pairs: Tensor
    is_first: Tensor


def find_respellings(
    words: Words, details: SpellingDetails, texts: Texts, candidates: Candidates
) -> tuple[Respellings, Respellings]:
    """Those whose short word is on the left, and those whose short word is on the right."""
    spans = _spans(words, details, texts, candidates)
    rows = torch.repeat_interleave(spans)
    steps = torch.arange(rows.size(0), device=rows.device) - take(spans.cumsum(0) - spans, rows)
    found, count = chosen(candidates, rows), texts.ids.size(1)
    shorts, longs, text = found.shorts // count, found.longs // count + steps, found.shorts % count
    left, right = [
        Respellings(shorts[side], longs[side], text[side] % (count // 2), steps[side] == 0)
        for side in [_rows(text < count // 2), _rows(text >= count // 2)]
    ]
    return left, right


def _spans(words: Words, details: SpellingDetails, texts: Texts, found: Candidates) -> Tensor:
    """(candidates,): how many long words the short one stands for. A later rule prevails."""
    short, long = _spelled(words, texts, found.shorts), _spelled(words, texts, found.longs)
    is_plain = ~has(short.flags, spelling_flags.NUMBER | spelling_flags.MARKED)
    is_plain = is_plain & ~has(long.flags, spelling_flags.MARKED) & (short.lengths <= 24)
    is_prose = is_plain & ~has(short.flags, spelling_flags.EXACT)  # no path or formula
    is_single = is_prose & take(texts.is_own, found.longs) & (long.lengths <= 24)
    is_single = (
        is_single & has(long.flags, spelling_flags.WORD) & ~has(long.flags, spelling_flags.EXACT)
    )
    gap, is_brief = long.lengths - short.lengths, (short.lengths >= 2) & (short.lengths <= 6)
    spans = torch.zeros_like(gap)

    rows = _rows(is_single & has(short.flags, spelling_flags.UNKNOWN) & (gap.abs() <= 1))
    if rows.size(0) > 0:
        _prevail(spans, rows, rules.is_typo(words.characters, _at(short, rows), _at(long, rows)))
    rows = _rows(is_prose & (gap < 0) & ~has(long.flags, spelling_flags.ARTICLE))
    if rows.size(0) > 0:
        _prevail(spans, rows, _joined(words, texts, _at(short, rows), take(found.longs, rows)))
    rows = _rows(is_single & is_brief & has(short.flags, spelling_flags.SHORT) & (gap >= 2))
    if rows.size(0) > 0:
        is_short = rules.is_abbreviation(words.characters, _at(short, rows), _at(long, rows))
        _prevail(spans, rows, is_short)
    rows = _rows(is_plain & is_brief & has(short.flags, spelling_flags.INITIALS))
    rows = rows[_may_go_on(details, texts, chosen(found, rows))]
    if rows.size(0) > 0:
        counts = _initialled(words, texts, _at(short, rows), take(found.longs, rows))
        _prevail(spans, rows, counts)
    is_listed = has(short.flags, spelling_flags.LONG_FORM)
    rows = _rows(is_listed & ~has(short.flags, spelling_flags.MARKED))
    if rows.size(0) > 0:
        _prevail(spans, rows, _listed(details, texts, chosen(found, rows)))
    return spans


def _joined(words: Words, texts: Texts, short: rules.Spelled, longs: Tensor) -> Tensor:
    first = _word_numbers(texts, longs)
    is_word = take(texts.ids, _run(texts, longs, 3)) > 0
    following = first + torch.arange(3, device=first.device).unsqueeze(1)
    lengths = take(words.lengths, following * is_word) * is_word
    return rules.joined_words(words.characters, short, take(words.starts, first), lengths)


def _may_go_on(details: SpellingDetails, texts: Texts, found: Candidates) -> Tensor:
    """A quick test for initials: the next long word has the second letter, or may be left out."""
    following = found.longs + texts.ids.size(1)
    letters = take(details.openings, take(texts.ids, found.shorts)) >> 16
    firsts = take(details.openings, take(texts.ids, following))
    is_passed = has(take(texts.flags, following), spelling_flags.FUNCTION)
    return is_passed | ~has(letters ^ firsts, 0xFFFF)


def _initialled(words: Words, texts: Texts, short: rules.Spelled, longs: Tensor) -> Tensor:
    cells = _run(texts, longs, 9)
    is_word = take(texts.ids, cells) > 0
    following = _word_numbers(texts, longs) + torch.arange(9, device=longs.device).unsqueeze(1)
    firsts = take(words.characters, take(words.starts, following * is_word)) * is_word
    flags, is_own = take(texts.flags, cells), take(texts.is_own, cells)
    return rules.initialled_words(words.characters, short, firsts, flags, is_own)


def _listed(details: SpellingDetails, texts: Texts, found: Candidates) -> Tensor:
    """How many long words the table lists the short one for, or 0. One must be its text's own."""
    cells = _run(texts, found.longs, 2)
    listed = details.long_forms.index_select(0, take(texts.ids, found.shorts)).t()
    keys, is_listed = take(details.keys, take(texts.ids, cells)), listed != 0
    is_new = (take(texts.is_own, cells) & is_listed).any(0)
    return is_listed.sum(0) * (((keys == listed) | ~is_listed).all(0) & is_new)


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
    return own.keys.to(torch.bool) & ~(own.flags & passed).to(torch.bool)


def is_only_respelled(left: Tokens, right: Tokens) -> Tensor:
    """(pairs,): the words that count have the same keys in the same order, and there are some."""
    ours, theirs = left.keys * counted_words(left, right), right.keys * counted_words(right, left)
    # Few pairs have the same keys in any order, and a sum is quicker to take than a hash.
    pairs = _rows(ours.sum(0) == theirs.sum(0))
    hashes = _sequence_hash(ours[:, pairs])
    is_same = (hashes == _sequence_hash(theirs[:, pairs])) & (hashes != 0)
    return is_same.new_zeros([ours.size(1)]).index_copy_(0, pairs, is_same)


def _sequence_hash(keys: Tensor) -> Tensor:
    """(pairs,): of the keys that are not 0, in their order."""
    factors = functional.pad(position_keys(keys.size(0), keys.device), [1, 0])
    return (scramble(keys) * take(factors, (keys != 0).cumsum(0))).sum(0)


def _rows(is_chosen: Tensor) -> Tensor:
    return is_chosen.nonzero().squeeze(1)


def _prevail(spans: Tensor, rows: Tensor, counts: Tensor) -> None:
    spans.index_copy_(0, rows, torch.where(counts > 0, counts.long(), take(spans, rows)))


def _at(words: rules.Spelled, rows: Tensor) -> rules.Spelled:
    return rules.Spelled(
        take(words.starts, rows), take(words.lengths, rows), take(words.flags, rows)
    )


def _spelled(words: Words, texts: Texts, cells: Tensor) -> rules.Spelled:
    numbers = _word_numbers(texts, cells)
    return rules.Spelled(
        take(words.starts, numbers), take(words.lengths, numbers), take(texts.flags, cells)
    )


def _word_numbers(texts: Texts, cells: Tensor) -> Tensor:
    """Where the words of these cells are among all words."""
    positions = cells // texts.ids.size(1)
    return take(texts.word_starts, cells - positions * texts.ids.size(1)) + positions


def _run(texts: Texts, first: Tensor, count: int) -> Tensor:
    """(count, candidates): the cells from `first` on in its text, and then some of padding."""
    steps = torch.arange(count, device=first.device).unsqueeze(1) * texts.ids.size(1)
    return (first + steps).clamp_(max=texts.ids.numel() - 1)
