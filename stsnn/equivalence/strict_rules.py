"""The hard rules that "equivalence-2" adds: tense, number, names and added words."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.equivalence import word_flags
from stsnn.equivalence.alignment import at
from stsnn.equivalence.words import Changes, PairedWords
from stsnn.spelling.tokens import has
from stsnn.tables import cue_flags, spelling_flags
from stsnn.tables.spellings import SpellingDetails, synonymy
from stsnn.text.ragged import take


class Reading(NamedTuple):
    """What each word is in its own text: (words, pairs) each."""

    stored: Tensor  # its flags in the spelling table; a light word has `FILLER` or neither
    time: Tensor  # `PAST`, `FUTURE`, or 0 for the present and for no verb
    is_content: Tensor  # it counts, and is no filler
    is_capitalised: Tensor  # and not just for opening its text
    ends_name: Tensor  # the `road` of `orchard road`, but not of `a busy road`
    turns_back: Tensor  # the next word's match stands before its own


def read(details: SpellingDetails, own: PairedWords) -> Reading:
    stored = take(details.flags, own.ids)
    is_light = (stored & word_flags.LIGHT) == word_flags.LIGHT
    precedes_preposition = has(_shifted(own.flags, -1), spelling_flags.PREPOSITION)
    stored = stored ^ (is_light * (word_flags.LIGHT - precedes_preposition * word_flags.FILLER))
    time = _times(stored, own) * (own.keys != 0)
    is_filler = has(stored, word_flags.FILLER) & ~has(own.flags, word_flags.AS_LETTERS)
    level = synonymy(details, own.ids, _shifted(own.ids, 1)) * 255
    completes = own.is_left_over & (level.round() == word_flags.COMPLETES)
    is_filler |= completes & ~precedes_preposition  # but `cut up to 50` is not `cut to 50`
    is_content = (own.keys != 0) & ~is_filler & (time != word_flags.FUTURE)

    has_capital = is_content & has(own.flags, word_flags.CAPITAL)
    is_capitalised = torch.cat([(has_capital & _shifted(has_capital, -1))[:1], has_capital[1:]])
    is_proper = is_capitalised | has(own.flags, spelling_flags.NAME | spelling_flags.UNKNOWN)
    may_name = is_content & (is_proper | ~has(_shifted(own.flags, 1), spelling_flags.ARTICLE))

    matches, is_linked = own.aligned.matches, own.aligned.is_inner & own.aligned.is_matched
    return Reading(
        stored=stored,
        time=time,
        is_content=is_content,
        is_capitalised=is_capitalised,
        ends_name=has(stored, word_flags.NAME_PART) & _shifted(may_name, 1),
        turns_back=is_linked & at(is_linked, own.after) & (at(matches, own.after) < matches),
    )


def is_inverted(left: PairedWords, right: PairedWords, ours: Reading, theirs: Reading) -> Tensor:
    """(pairs,): the texts differ only as `Hobbs, Walter` and `Walter Hobbs` do."""
    commas = (ours.turns_back & has(left.flags, word_flags.BEFORE_COMMA)).sum(0)
    commas += (theirs.turns_back & has(right.flags, word_flags.BEFORE_COMMA)).sum(0)
    turns_once = (ours.turns_back.sum(0) == 1) & (theirs.turns_back.sum(0) == 1)
    return turns_once & (commas == 1) & ~left.is_left_over.any(0) & ~right.is_left_over.any(0)


def changes_tense(
    own: PairedWords, other: PairedWords, ours: Reading, theirs: Reading, changes: Changes
) -> Tensor:
    """(words, pairs): the word is past or future, and the other text has no counterpart for it."""
    spare = _unmatched_times(other, theirs, ours)
    is_answered = torch.where(
        ours.time == word_flags.PAST,
        (spare == word_flags.PAST).any(0),
        (spare == word_flags.FUTURE).any(0),
    )
    # A participle that stays in place may lose its `is`: `a car parked outside`.
    is_new = (own.is_left_over | changes.is_moved) & (_unmatched_times(own, ours, theirs) != 0)

    # Two verbs may also trade tenses, so that each text has both.
    auxiliaries = theirs.time * has(theirs.stored, word_flags.FILLER)
    times = theirs.stored | _shifted(auxiliaries, 1) | _shifted(auxiliaries, 2)
    is_inflected = changes.same_lemma & ((ours.time & at(times, changes.partners)) != ours.time)
    is_elsewhere = changes.is_moved & changes.new_before & changes.new_after
    return (
        (is_new & ~is_answered)
        | is_inflected
        | (is_elsewhere & (ours.time != 0) & ~ours.is_content)
    )


def changes_number(
    own: PairedWords, other: PairedWords, ours: Reading, theirs: Reading, changes: Changes
) -> Tensor:
    """(words, pairs): another form follows the same word, and neither is an `-ing` or a past.

    `my order` is not `my orders`, but `an onion` may be `onions`.
    """
    partners = changes.partners
    return (
        changes.same_lemma
        & (_shifted(own.keys, 1) == at(_shifted(other.keys, 1), partners))
        & ~has(ours.stored | at(theirs.stored, partners), word_flags.PAST | word_flags.FILLER)
        & ~has(own.flags | at(other.flags, partners), word_flags.ENDS_IN_ING)
    )


def changes_name(
    own: PairedWords,
    ours: Reading,
    theirs: Reading,
    changes: Changes,
    least_synonymy: float,
) -> Tensor:
    """(words, pairs): it is a word of a name or an address, and another takes its place."""
    partners = changes.partners
    is_capitalised = ours.is_capitalised & at(theirs.is_capitalised, partners)
    return own.is_left_over & (
        (is_capitalised & (changes.synonyms < least_synonymy))
        | (ours.ends_name & has(at(theirs.stored, partners), word_flags.NAME_PART))
        | _shifted(ours.ends_name, -1)
    )


def trades_names(own: PairedWords, ours: Reading, changes: Changes) -> Tensor:
    """(words, pairs): it and the next word are names, which the other text has in reverse."""
    proper = spelling_flags.NAME | spelling_flags.UNKNOWN | word_flags.CAPITAL
    is_name = ours.is_content & has(own.flags, proper)
    is_reversed = ours.turns_back & (at(own.aligned.matches, own.after) == changes.their_before)
    return is_reversed & is_name & at(is_name, own.after)


def is_added(
    own: PairedWords, other: PairedWords, ours: Reading, theirs: Reading, changes: Changes
) -> Tensor:
    """(words, pairs): the word is not filler, and no word of the other text replaces it."""
    is_spare = own.is_left_over & ours.is_content
    has_more = is_spare.sum(0) > (other.is_left_over & theirs.is_content).sum(0)
    is_alike = changes.same_lemma | (torch.maximum(changes.similarity, changes.synonyms) >= 0.5)
    is_in_place = at(theirs.is_content, changes.partners) & ~(
        changes.new_before & changes.new_after
    )
    # `with a collar` for `wearing a collar`
    is_preposition = has(at(other.flags, changes.partners), spelling_flags.PREPOSITION)
    is_in_place |= is_preposition & ~changes.new_before & ~changes.new_after
    is_new = (has_more & ~changes.is_mutual) | ~(is_alike | is_in_place)

    # The closest word may stand elsewhere, so the other text's word in the same gap counts too.
    start, end = _match_of(own, own.before), _match_of(own, own.after)
    first, last = at(other.after + 1, start) - 1, at(other.before + 1, end) - 1
    may_replace = other.is_left_over & theirs.is_content
    is_preposition = other.is_left_over & has(other.flags, spelling_flags.PREPOSITION)
    is_replaced = (first == last) & at(may_replace | is_preposition, first)
    is_replaced |= ~has_more & (at(may_replace, first) | at(may_replace, last))
    return is_spare & is_new & ~is_replaced


def adds_preposition(own: PairedWords, other: PairedWords) -> Tensor:
    """(words, pairs): the other text has nothing in its place: `sign in`, `over 50`."""
    start, end = _match_of(own, own.before), _match_of(own, own.after)
    is_between = (start >= 0) & (at(other.after, start) == end) & ((end >= 0) | (own.after < 0))
    # One may be left out before a name or a day: `open on Monday`.
    is_optional = has(at(own.flags, own.after), spelling_flags.NAME | spelling_flags.DECISIVE)
    is_preposition = has(own.flags, spelling_flags.PREPOSITION)
    return own.is_left_over & is_preposition & is_between & ~is_optional


def _match_of(own: PairedWords, places: Tensor) -> Tensor:
    """Where the matches of the words at `places` are, or -1."""
    return at(own.aligned.is_matched * (own.aligned.matches + 1), places) - 1


def _times(stored: Tensor, own: PairedWords) -> Tensor:
    is_auxiliary = has(stored, word_flags.FILLER)
    is_past, is_future = has(stored, word_flags.PAST), has(stored, word_flags.FUTURE)
    is_be = has(own.cues, cue_flags.BE) & ~has(own.flags, spelling_flags.LONG_FORM)  # 's may be has
    # In `is paid`, `is not paid` and `a paid bill`, the participle tells no time.
    governs = is_be | (has(own.cues, cue_flags.FUNCTION) & _shifted(is_be, 1))
    is_participle = ~is_auxiliary & _shifted(governs | has(own.flags, spelling_flags.ARTICLE), 1)
    is_request = is_future & has(own.flags, spelling_flags.ASKS)
    has_infinitive = has(_shifted(own.flags, -1), spelling_flags.PREPOSITION) & ~has(
        _shifted(own.flags, -2), spelling_flags.ARTICLE | spelling_flags.NAME
    )
    past = (is_past & ~is_participle & ~is_request).int() * word_flags.PAST
    return past + (is_future & ~is_past & (is_auxiliary | has_infinitive)).int() * word_flags.FUTURE


def _unmatched_times(own: PairedWords, ours: Reading, theirs: Reading) -> Tensor:
    """Each word's time, or 0 if its match has the same."""
    matched = at(theirs.time, own.aligned.matches) * own.aligned.is_matched
    return ours.time * (ours.time != matched)


def _shifted(values: Tensor, steps: int) -> Tensor:
    """The values of the word `steps` earlier in each text, or 0."""
    padded = functional.pad(values, [0, 0, 2, 2])
    return padded[2 - steps : 2 - steps + values.size(0)]
