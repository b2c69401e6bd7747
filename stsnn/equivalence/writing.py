"""Capitals and commas, which folding drops but the rules for names need."""

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.equivalence import word_flags
from stsnn.spelling.tokens import Tokens, has
from stsnn.tables import spelling_flags
from stsnn.text import kinds
from stsnn.text.ragged import take
from stsnn.text.splitting import SplitText, word_ends


def with_writing(flags: Tensor, text: SplitText) -> Tensor:
    """(words,): the flags, with the bits of `word_flags.STORED` now describing the written form."""
    first, last = word_ends(text)
    is_capital = take(text.codes, first) >= kinds.CAPITAL
    is_inside = is_capital.new_ones([flags.size(0) + 1]).index_fill_(0, text.words.word_offsets, 0)
    is_letters = is_capital & (
        ((text.words.lengths == 2) & (take(text.codes, last) >= kinds.CAPITAL))
        | ((text.words.lengths == 1) & has(flags, spelling_flags.ARTICLE) & is_inside[:-1])
    )
    is_comma = torch.cat([text.codes == kinds.COMMA, is_capital.new_zeros([1])])
    is_comma.index_fill_(0, text.code_offsets, 0)  # one that opens the next text
    ends_in_ing, ends = text.words.lengths >= 3, text.words.starts + text.words.lengths
    for back, letter in enumerate("gni"):
        ends_in_ing &= take(text.words.characters, (ends - 1 - back).clamp(min=0)) == ord(letter)
    return (
        (flags & (-1 - word_flags.STORED))
        | (is_capital.int() * word_flags.CAPITAL)
        | (is_letters.int() * word_flags.AS_LETTERS)
        | (take(is_comma, last + 1).int() * word_flags.BEFORE_COMMA)
        | (ends_in_ing.int() * word_flags.ENDS_IN_ING)
    )


def is_inverted_name(left: Tokens, right: Tokens) -> Tensor:
    """(pairs,): the texts are one name of up to five words: `Hobbs, Walter`, `Walter Hobbs`."""
    keys = torch.stack([_opening(left.keys), _opening(right.keys)])  # (2, 6, pairs)
    flags = torch.stack([_opening(left.flags), _opening(right.flags)])
    proper = word_flags.CAPITAL | spelling_flags.NAME | spelling_flags.UNKNOWN
    is_word, is_comma = keys != 0, has(flags, word_flags.BEFORE_COMMA)
    is_other = is_word & (~has(flags, proper) | has(flags, spelling_flags.NUMBER))
    is_name = ~is_other.any(1).any(0) & ~is_word[:, 5].any(0) & (is_comma.sum([0, 1]) == 1)

    places = torch.arange(6, device=keys.device).unsqueeze(1)
    steps = (is_comma * (places + 1)).sum(1, keepdim=True)  # 0 for the text without the comma
    sizes = is_word.sum(1, keepdim=True).clamp(min=1)
    turned = keys.gather(1, (places + steps) % sizes) * is_word
    return is_name & (turned[0] == turned[1]).all(0)


def _opening(values: Tensor) -> Tensor:
    return functional.pad(values[:6], [0, 0, 0, max(0, 6 - values.size(0))])
