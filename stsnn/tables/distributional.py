"""KLUE's distributional semantic models: vectors, neighbour ranks and a composite similarity."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from stsnn.stored import Trainable
from stsnn.tables import quantising
from stsnn.tables.base import Entries, Table, cosine_matrix
from stsnn.tables.unknown import same_unknown_words
from stsnn.tables.vocabulary import Vocabulary
from stsnn.text.lexicon import Lexicon


class Distributional(Table):
    """An unknown word has no vector, and is similar only to itself.

    Ranks count the word itself as 1. Each word's angle to its neighbours is stored at a few dozen
    ranks, and the logarithm of a rank in between is interpolated.

    `composite`, `strict_composite` and `full_angle` are the paper's measures. `similarity` and
    `strict` differ from the first two in giving a known word 1 against itself, where the regression
    gives less. `angle` reaches 0 at a right angle, and `full_angle` at a straight one.
    """

    log_ranks: Tensor  # (anchors,): ascending, from 0
    rank_angles: Tensor  # (words, anchors) float16: rising along each row, from 0
    composite: Tensor  # (6,): a weight for each of `distances`, then a bias

    def __init__(
        self,
        spellings: Tensor,
        vectors: Tensor,
        log_ranks: Tensor,
        rank_angles: Tensor,
        composite: Tensor,
    ) -> None:
        measures = ["similarity", "strict", "rank", "angle"]
        super().__init__(["vectors", *measures, "composite", "strict_composite", "full_angle"])
        self.vocabulary = Vocabulary(spellings)
        self.vectors = nn.Parameter(quantising.unpack(vectors), requires_grad=False)
        self.register_buffer("log_ranks", log_ranks)
        self.register_buffer("rank_angles", rank_angles)
        self.register_buffer("composite", composite)

    def stored_tensors(self) -> dict[str, Tensor]:
        return super().stored_tensors() | {"vectors": quantising.pack(self.vectors.detach())}

    def trainable(self) -> Trainable:
        return {"word_vectors": [self.vectors]}

    def sets_same_word_to_1(self, measure: str) -> bool:
        return measure not in ["composite", "strict_composite"]

    def forward(self, lexicon: Lexicon) -> Entries:
        """`details` has each id's `rank_angles`."""
        rows = self.vocabulary(lexicon.hashes)
        vectors = functional.normalize(self.vectors[rows]) * (rows >= 0).unsqueeze(1)
        return Entries(
            rows, vectors, (lexicon.lengths > 0).float(), [self.rank_angles[rows].float()], []
        )

    def distances(self, entries: Entries, left_ids: Tensor, right_ids: Tensor) -> list[Tensor]:
        """The angle; the log of the forward and backward ranks, and of their two means."""
        # Short of 1, where acos has no gradient.
        angle = cosine_matrix(entries.vectors, left_ids, right_ids).clamp(-0.99999, 0.99999).acos()
        forward = self._log_rank(angle, entries.details[0][left_ids])
        backward = self._log_rank(angle.transpose(0, 1), entries.details[0][right_ids]).transpose(
            0, 1
        )
        mean = torch.logaddexp(forward, backward) - math.log(2.0)
        return [angle, forward, backward, mean, forward + backward - mean]

    def similarities(
        self, entries: Entries, left_ids: Tensor, right_ids: Tensor
    ) -> dict[str, Tensor]:
        distances = self.distances(entries, left_ids, right_ids)
        known = (entries.rows[left_ids] >= 0).unsqueeze(1) & (entries.rows[right_ids] >= 0)
        similarity = self.composite[5]
        for index, distance in enumerate(distances):
            similarity = similarity + self.composite[index] * distance
        similarity = similarity.clamp(0.0, 1.0) * known
        # The paper cuts at 0.7. A narrow ramp keeps rounding from deciding the side.
        strict = similarity * ((similarity - 0.69) / 0.02).clamp(0.0, 1.0)
        is_same_unknown = same_unknown_words(entries, left_ids, right_ids)
        return {
            "similarity": similarity,
            "strict": strict,
            "composite": similarity.masked_fill(is_same_unknown, 1.0),
            "strict_composite": strict.masked_fill(is_same_unknown, 1.0),
            "full_angle": (1 - distances[0] / math.pi) * known,
            "rank": (1 - distances[3] / self.log_ranks[-1]).clamp(0.0, 1.0) * known,
            "angle": (1 - distances[0] / (math.pi / 2)).clamp(min=0.0) * known,
        }

    def _log_rank(self, angle: Tensor, anchors: Tensor) -> Tensor:
        """(words, other words, pairs) angles, by the words' (words, pairs, anchors) angles."""
        angle = angle.transpose(1, 2).contiguous()
        above = torch.searchsorted(anchors, angle.detach()).clamp(1, anchors.size(2) - 1)
        low, high = anchors.gather(2, above - 1), anchors.gather(2, above)
        share = ((angle - low) / (high - low)).clamp(max=1.0)
        return torch.lerp(self.log_ranks[above - 1], self.log_ranks[above], share).transpose(1, 2)
