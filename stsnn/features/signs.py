"""Contrasts of signs: operators, symbols, single letters, question marks and accents."""

from torch import Tensor

from stsnn.features import ngrams
from stsnn.features.base import Evidence, Feature, PairBatch, Side
from stsnn.spelling.respelling import counted_words
from stsnn.spelling.tokens import has
from stsnn.tables import spelling_flags


class Signs(Feature):
    """1 if either text has such a word that the other lacks."""

    reads_tokens = True

    def __init__(self) -> None:
        super().__init__(["signs"])

    def forward(self, batch: PairBatch) -> Tensor:
        left, right = _own_signs(batch.left, batch.right), _own_signs(batch.right, batch.left)
        return (ngrams.any_of(left, 0) | ngrams.any_of(right, 0)).float().unsqueeze(1)

    def evidence(self, batch: PairBatch) -> Evidence:
        return Evidence(
            "sign", _own_signs(batch.left, batch.right), _own_signs(batch.right, batch.left)
        )


def _own_signs(side: Side, other: Side) -> Tensor:
    own, theirs = side.tokens, other.tokens
    assert own is not None
    assert theirs is not None
    signs = spelling_flags.SIGN | spelling_flags.SOFT_SIGN | spelling_flags.QUESTION_MARK
    is_sign = has(own.flags, signs | spelling_flags.LETTER | spelling_flags.MARKED)
    return side.is_own & is_sign & counted_words(own, theirs)
