"""When one word stands for one or more words of the other text: the rule set "respelling-1".

Each rule takes (candidates,) tensors. The short word and the first long word begin alike.
Neither has more than 24 characters, where a rule reads them.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.spelling.tokens import has
from stsnn.tables import spelling_flags
from stsnn.text import ragged


class Spelled(NamedTuple):
    starts: Tensor  # where the word is among all characters
    lengths: Tensor
    flags: Tensor


def joined_words(characters: Tensor, short: Spelled, first: Tensor, lengths: Tensor) -> Tensor:
    """2 or 3 if `short` is as many long words run together, and otherwise 0.

    `first` is where their characters start. `lengths` is (3, candidates), with 0 beyond the text.
    """
    sums = lengths.cumsum(0)
    fits = (sums[1:] == short.lengths) & (lengths[1:] > 0)
    counts = 2 * fits[0].long() + 3 * fits[1].long()
    sizes = short.lengths * (counts > 0)
    ours = ragged.pad(characters, short.starts, sizes, 24)
    return counts * (ours == ragged.pad(characters, first, sizes, 24)).all(0)


def is_typo(characters: Tensor, short: Spelled, long: Spelled) -> Tensor:
    """Two letters swapped; or, unless the word is a name, one added, lost or changed."""
    ours, theirs = _side_by_side(characters, short, long)
    longer = torch.maximum(short.lengths, long.lengths)
    steps = torch.arange(ours.size(0), device=ours.device).unsqueeze(1)
    # The first difference
    at = (ours == theirs).int().cumprod(0).sum(0).clamp(max=ours.size(0) - 2)
    from_here, after = steps >= at, steps > at
    gap = short.lengths - long.lengths
    swapped = (
        (gap == 0)
        & (_at(ours, at) == _at(theirs, at + 1))
        & (_at(ours, at + 1) == _at(theirs, at))
        & _agree(ours, theirs, steps > at + 1)
    )
    changed = (gap == 0) & (longer >= 5) & _agree(ours, theirs, after)
    added = (gap == 1) & _agree(ours[1:], theirs[:-1], from_here[:-1])
    lost = (gap == -1) & _agree(ours[:-1], theirs[1:], from_here[:-1])
    is_name = has(long.flags, spelling_flags.NAME)
    return (long.lengths >= 4) & (swapped | ((changed | added | lost) & ~is_name))


def is_abbreviation(characters: Tensor, short: Spelled, long: Spelled) -> Tensor:
    """The long word's first letters, and then only consonants of it, in order: appt, mgr."""
    ours, theirs = _side_by_side(characters, short, long)
    steps = torch.arange(ours.size(0), device=ours.device).unsqueeze(1)
    is_past_prefix = (ours == theirs).int().cumprod(0) == 0
    is_vowel = torch.zeros_like(is_past_prefix)
    for vowel in "aeiou":
        is_vowel = is_vowel | (ours == ord(vowel))
    found, at = ~(is_vowel & is_past_prefix).any(0), torch.zeros_like(short.lengths)
    for letter in range(1, min(6, ours.size(0))):
        at = steps.masked_fill((theirs != ours[letter]) | (steps <= at), ours.size(0)).amin(0)
        found = found & ((at < ours.size(0)) | (short.lengths <= letter))
    return found


def initialled_words(
    characters: Tensor, short: Spelled, firsts: Tensor, flags: Tensor, is_own: Tensor
) -> Tensor:
    """How many long words `short` has the first letters of, or 0. Function words may be left out.

    The others are (9, candidates): each long word's first character, 0 beyond the text; its flags;
    and whether the short word's text lacks it, as it must lack the last.
    """
    letters = functional.pad(ragged.pad(characters, short.starts, short.lengths, 6), [0, 0, 0, 1])
    used, words = torch.zeros_like(short.lengths), torch.zeros_like(short.lengths)
    is_alive, ends_own = torch.ones_like(is_own[0]), torch.zeros_like(is_own[0])
    is_function = has(flags, spelling_flags.FUNCTION)
    for word in range(firsts.size(0)):
        is_open = is_alive & (used < short.lengths)
        matches = firsts[word] == _at(letters, used)
        is_passed = is_function[word] & (used > 0)
        is_alive = is_alive & (~is_open | matches | is_passed)
        ends_own = torch.where(is_open, is_own[word], ends_own)
        used, words = used + (is_open & matches), words + is_open
    return words * (is_alive & ends_own & (used == short.lengths))


def _side_by_side(characters: Tensor, short: Spelled, long: Spelled) -> tuple[Tensor, Tensor]:
    """(longest + 2, candidates) each, padded with 0."""
    starts = torch.cat([short.starts, long.starts])
    lengths = torch.cat([short.lengths, long.lengths])
    both = functional.pad(ragged.pad(characters, starts, lengths, 24), [0, 0, 0, 2])
    return both[:, : short.starts.size(0)], both[:, short.starts.size(0) :]


def _at(letters: Tensor, places: Tensor) -> Tensor:
    return letters.gather(0, places.unsqueeze(0))[0]


def _agree(ours: Tensor, theirs: Tensor, where: Tensor) -> Tensor:
    return ~((ours != theirs) & where).any(0)
