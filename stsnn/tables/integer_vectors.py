"""Word vectors of small whole numbers, whose cosines are the same bits on every engine."""

import torch
from torch import Tensor, nn

from stsnn.stored import Trainable
from stsnn.tables import pieces, quantising
from stsnn.tables.base import Entries, Table, cosine_matrix
from stsnn.tables.vocabulary import Vocabulary
from stsnn.text.lexicon import Lexicon
from stsnn.text.ragged import take


class IntegerVectors(Table):
    """As `WordVectors`, but each vector is rounded to whole numbers up to 127 as it is looked up.

    Dot products are then exact in any order, so a choice between close matches falls the same way
    for every batch and device. Gradients pass straight through the rounding.
    """

    piece_vectors: Tensor  # (buckets, dimensions) int8
    unknown_scale: Tensor  # (1,): scales an unknown word's cosines, as chance alone can be high

    def __init__(
        self,
        spellings: Tensor,
        vectors: Tensor,
        log_weights: Tensor,
        piece_vectors: Tensor,
        unknown_scale: Tensor,
    ) -> None:
        super().__init__(["similarity"])
        self.vocabulary = Vocabulary(spellings)
        self.vectors = nn.Parameter(quantising.unpack(vectors), requires_grad=False)
        self.log_weights = nn.Parameter(log_weights, requires_grad=False)
        self.register_buffer("piece_vectors", piece_vectors)
        self.register_buffer("unknown_scale", unknown_scale)

    def stored_tensors(self) -> dict[str, Tensor]:
        return super().stored_tensors() | {"vectors": quantising.pack(self.vectors.detach())}

    def trainable(self) -> Trainable:
        return {"word_vectors": [self.vectors], "word_weights": [self.log_weights]}

    def compact(self) -> None:
        super().compact()
        self.vectors.requires_grad_(False).data = quantising.pack(self.vectors.data)

    def forward(self, lexicon: Lexicon) -> Entries:
        """`details` has 1 over each vector's length, or 0."""
        rows = self.vocabulary(lexicon.hashes)
        ones = self.log_weights.new_ones([self.piece_vectors.size(0)])
        unknown, composed = pieces.compose(lexicon, rows < 0, self.piece_vectors, ones)
        vectors = self.vectors.index_select(0, rows.clamp(min=0)).float()
        vectors.index_copy_(0, unknown, composed.float())
        scaled = vectors / vectors.detach().abs().amax(1, keepdim=True).clamp(min=1e-12) * 127
        whole = scaled.detach().round()
        if scaled.requires_grad:
            whole = whole + (scaled - scaled.detach())
        squares = whole.square().sum(1)
        scales = rounded_roots(squares.clamp(min=1.0)).reciprocal() * (squares > 0)
        scales = torch.where(rows < 0, scales * self.unknown_scale, scales)
        weights = self.log_weights[rows].exp() * (lexicon.lengths > 0)
        return Entries(rows, whole, weights, [scales], [])

    def similarities(
        self, entries: Entries, left_ids: Tensor, right_ids: Tensor
    ) -> dict[str, Tensor]:
        """Word cosines, negative ones raised to 0."""
        scales = entries.details[0]
        both = take(scales, left_ids).unsqueeze(1) * take(scales, right_ids)
        products = cosine_matrix(entries.vectors, left_ids, right_ids, are_whole=True)
        return {"similarity": both.mul_(products).clamp_(0.0, 1.0)}


def rounded_roots(squares: Tensor) -> Tensor:
    """The nearest float32 to the root of each whole number from 1 to 16 million.

    torch's own can be off by a bit, which would tip a tie between two partners.
    """
    roots = squares.sqrt()
    digits = torch.frexp(roots.detach())[0] * (1 << 24)
    last_bit, whole = roots.detach() / digits, digits.long()
    misses = (squares.detach() / last_bit.square()).long() - whole * whole
    return roots + last_bit * (misses > whole) - last_bit * (misses <= -whole)
