"""What the rules know of a pair's words, once they are aligned."""

from typing import NamedTuple

from torch import Tensor

from stsnn.equivalence.alignment import Aligned


class PairedWords(NamedTuple):
    """(words, pairs) each."""

    ids: Tensor
    keys: Tensor  # 0 for a word that does not count
    flags: Tensor
    cues: Tensor
    aligned: Aligned
    before: Tensor  # the position of the word before, articles aside, or -1
    after: Tensor
    is_left_over: Tensor


class Changes(NamedTuple):
    """How each word differs from its partner: (words, pairs) each."""

    partners: Tensor  # a position, or -1
    partner_ids: Tensor
    their_before: Tensor  # the position of the word before the partner, or -1
    new_before: Tensor  # the words before the two differ
    new_after: Tensor
    is_moved: Tensor
    is_swapped: Tensor  # roles trade places around it
    is_mutual: Tensor  # it is its partner's partner
    similarity: Tensor
    same_lemma: Tensor  # these three are 0 but for a word that is left over
    synonyms: Tensor
    antonyms: Tensor
