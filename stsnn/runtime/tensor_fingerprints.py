"""The definition of the columns in `fingerprints`. native/python/fingerprints.cpp is a copy."""

import torch
from torch import Tensor

from stsnn.spelling.tokens import Tokens, has
from stsnn.tables import spelling_flags as flag
from stsnn.tables.spellings import SpellingDetails
from stsnn.text import ragged
from stsnn.text.hashing import position_keys, scramble
from stsnn.text.words import Words


def fingerprints_of(words: Words, ids: Tensor, tokens: Tokens, details: SpellingDetails) -> Tensor:
    """(texts, `fingerprints.COLUMNS`)."""
    (keys, flags), offsets, lengths = (tokens.keys, tokens.flags), words.word_offsets, words.lengths
    is_sign = has(flags, flag.SIGN | flag.SOFT_SIGN | flag.QUESTION_MARK) & ~has(flags, flag.UNIT)
    counts, is_number = ~has(flags, flag.SKIPPED) & ~is_sign, has(flags, flag.NUMBER)
    first, second, last = (
        words.characters[words.starts + step].long() for step in (0, lengths > 1, lengths - 1)
    )
    forms = details.long_forms[:, :, 1:]  # (listings, forms, long words)
    last_form = (forms[:, :, 0] != 0).sum(1, keepdim=True).clamp(min=1) - 1
    readings = torch.arange(3, device=ids.device).minimum(last_form)
    expanded = (scramble(forms | 1) * (forms != 0)).sum(2).gather(1, readings)
    mixed = scramble(keys)
    is_listed = has(flags, flag.LONG_FORM)
    are_expanded = [is_listed & ~is_number, is_listed & ~is_number, is_listed]
    is_plain = counts & ~is_number
    # A paraphrase adds and drops function words, and `in` then seldom stands for `inch`.
    is_short = has(flags, flag.SHORT | flag.UNKNOWN | flag.LONG_FORM) & ~has(flags, flag.FUNCTION)
    is_short = is_plain & (is_short | has(flags, flag.INITIALS))
    is_brief = (lengths > 1) & (lengths <= 6 - 2 * has(flags, flag.UNKNOWN))  # else likely a name
    is_acronym = is_plain & has(flags, flag.INITIALS) & is_brief

    # (characters,) each
    characters = ragged.gather(words.characters, words.starts, lengths).long()
    owners, word_starts = torch.repeat_interleave(lengths), ragged.offsets_of(lengths)
    text_starts = word_starts[offsets]
    is_letter = (characters > 127) | _within(characters, "az") | _within(characters, "09")
    is_first = torch.arange(len(owners), device=owners.device) == word_starts[owners]
    is_initial = counts[owners] & (is_first | is_acronym[owners])
    is_content = (is_acronym | ~has(flags, flag.FUNCTION))[owners]
    initials = torch.where((is_number & (first <= ord("9")))[owners], keys[owners], characters)

    def by_word(values: Tensor) -> Tensor:
        return _sequence_hashes(torch.where(is_number, keys, values), counts, offsets)

    columns = [
        *(
            ragged.sums(torch.where(is_expanded, reading, mixed) * counts, offsets)
            for is_expanded, reading in zip(
                are_expanded, expanded[details.listings[ids]].T, strict=True
            )
        ),
        ragged.sums(scramble(details.keys[ids] | 1) * counts, offsets),
        _sequence_hashes(characters, is_letter, text_starts),
        _sequence_hashes(initials, is_initial, text_starts),
        _sequence_hashes(initials, is_initial & is_content, text_starts),
        by_word(first << 32 | second),
        by_word(first << 32 | last),
        by_word(details.initials[ids].long()),
        ragged.sums(mixed * (counts & is_number), offsets),
        ragged.sums(is_acronym.long(), offsets),
        ragged.sums(mixed * is_short, offsets),
        ragged.sums(is_short.long(), offsets),
        ragged.sums(is_letter.long(), text_starts),
    ]
    return torch.stack(columns, 1)


def _within(characters: Tensor, bounds: str) -> Tensor:
    return (characters >= ord(bounds[0])) & (characters <= ord(bounds[1]))


def _sequence_hashes(values: Tensor, is_counted: Tensor, offsets: Tensor) -> Tensor:
    """(texts,): of each text's counted values, in their order."""
    values, offsets = values[is_counted], ragged.offsets_of(is_counted.long())[offsets]
    places = ragged.positions_within(offsets, len(values))
    return ragged.sums(
        scramble(values) * position_keys(len(values), values.device)[places], offsets
    )
