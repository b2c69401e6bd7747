"""What folding drops and names need: capitals and commas."""

import torch
from torch import Tensor

from stsnn.equivalence import word_flags
from stsnn.text import kinds
from stsnn.text.ragged import take
from stsnn.text.splitting import SplitText, word_ends


def with_writing(flags: Tensor, text: SplitText) -> Tensor:
    """(words,): the tokens' flags, with how each is written in place of `word_flags.STORED`."""
    first, last = word_ends(text)
    is_capital = take(text.codes, first) >= kinds.CAPITAL
    is_two = is_capital & (text.words.lengths == 2) & (take(text.codes, last) >= kinds.CAPITAL)
    is_comma = torch.cat([text.codes == kinds.COMMA, is_two.new_zeros([1])])
    is_comma.index_fill_(0, text.code_offsets, 0)  # one that opens the next text
    return (
        (flags & (-1 - word_flags.STORED))
        | (is_capital.int() * word_flags.CAPITAL)
        | (is_two.int() * word_flags.TWO_CAPITALS)
        | (take(is_comma, last + 1).int() * word_flags.BEFORE_COMMA)
    )
