"""Binary context vectors."""

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.tables.base import Entries, Table, join_pairs, plain_entries, split_pairs
from stsnn.tables.vocabulary import Vocabulary
from stsnn.text.lexicon import Lexicon


class Contexts(Table):
    """The cosine of two words' sets of context words. An unknown word has none."""

    bits: Tensor  # (words, contexts / 8) uint8: the context word was seen near the word
    byte_bits: Tensor  # (256, 8): each byte's bits, as floats

    def __init__(self, spellings: Tensor, bits: Tensor) -> None:
        super().__init__(["similarity"])
        self.vocabulary = Vocabulary(spellings)
        self.register_buffer("bits", bits)
        byte_bits = (torch.arange(256).unsqueeze(1) >> torch.arange(8)) & 1
        self.register_buffer("byte_bits", byte_bits.float(), persistent=False)

    def forward(self, lexicon: Lexicon) -> Entries:
        return plain_entries(self.vocabulary(lexicon.hashes), lexicon, [])

    def similarities(
        self, entries: Entries, left_ids: Tensor, right_ids: Tensor
    ) -> dict[str, Tensor]:
        left_blocks, right_blocks = split_pairs(
            entries.rows[left_ids], entries.rows[right_ids], 8 * self.bits.size(1)
        )
        cosines: list[Tensor] = []
        for index in range(len(left_blocks)):
            left, right = self._unpack(left_blocks[index]), self._unpack(right_blocks[index])
            sizes = left.sum(2).unsqueeze(2) * right.sum(2).unsqueeze(1)
            cosines.append(torch.bmm(left, right.transpose(1, 2)) / sizes.clamp(min=1).sqrt())
        return {"similarity": join_pairs(cosines).clamp(max=1.0)}

    def _unpack(self, rows: Tensor) -> Tensor:
        """(pairs, words) to zeros and ones: (pairs, words, contexts)."""
        packed = self.bits[rows] * (rows >= 0).unsqueeze(2)
        return functional.embedding(packed.int(), self.byte_bits).flatten(2)
