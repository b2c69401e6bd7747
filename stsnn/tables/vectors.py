"""A vector and a weight for any word."""

from torch import Tensor, nn
from torch.nn import functional

from stsnn.stored import Trainable
from stsnn.tables import pieces, quantising
from stsnn.tables.base import Entries, Table, cosine_matrix
from stsnn.tables.vocabulary import Vocabulary
from stsnn.text.lexicon import Lexicon


class WordVectors(Table):
    """Known words have rows of their own; the others are composed from character n-grams.

    The parameters start frozen; `requires_grad_()` makes them trainable.
    """

    def __init__(
        self,
        spellings: Tensor,  # (bytes,): see `Vocabulary`
        vectors: Tensor,  # (words, dimensions): only the direction counts
        log_weights: Tensor,  # (words + 1,): the last is for every unknown word
        piece_vectors: Tensor,  # (buckets, dimensions)
        piece_weights: Tensor,  # (buckets,)
    ) -> None:
        super().__init__(["vectors", "similarity"])
        self.vocabulary = Vocabulary(spellings)
        self.vectors = nn.Parameter(quantising.unpack(vectors))
        self.log_weights = nn.Parameter(log_weights)
        self.piece_vectors = nn.Parameter(quantising.unpack(piece_vectors))
        self.piece_weights = nn.Parameter(piece_weights)
        self.requires_grad_(False)

    def stored_tensors(self) -> dict[str, Tensor]:
        return {
            "spellings": self.vocabulary.spellings,
            "vectors": quantising.pack(self.vectors.detach()),
            "log_weights": self.log_weights.detach(),
            "piece_vectors": quantising.pack(self.piece_vectors.detach()),
            "piece_weights": self.piece_weights.detach(),
        }

    def trainable(self) -> Trainable:
        # The piece weights only scale the piece vectors.
        return {
            "word_vectors": [self.vectors, self.piece_vectors],
            "word_weights": [self.log_weights],
        }

    def compact(self) -> None:
        super().compact()
        for vectors in (self.vectors, self.piece_vectors):
            vectors.requires_grad_(False).data = quantising.pack(vectors.data)

    def forward(self, lexicon: Lexicon) -> Entries:
        return self.look_up(lexicon)

    def look_up(self, lexicon: Lexicon) -> Entries:
        """For subclasses too, as TorchScript has no `super`."""
        rows = self.vocabulary(lexicon.hashes)
        unknown, composed = pieces.compose(
            lexicon, rows < 0, self.piece_vectors, self.piece_weights
        )
        vectors = self.vectors.index_select(0, rows.clamp(min=0)).to(composed.dtype)
        vectors.index_copy_(0, unknown, composed)
        weights = self.log_weights[rows].exp() * (lexicon.lengths > 0)
        return Entries(rows, functional.normalize(vectors, eps=1e-6), weights, [], [])

    def similarities(
        self, entries: Entries, left_ids: Tensor, right_ids: Tensor
    ) -> dict[str, Tensor]:
        """Word cosines, negative ones raised to 0."""
        return {"similarity": cosine_matrix(entries.vectors, left_ids, right_ids).clamp_(0.0, 1.0)}
