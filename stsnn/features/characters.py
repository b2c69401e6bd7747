"""What the features on characters have in common."""

from torch import Tensor

from stsnn.features.base import Feature, PairBatch, mean_of_both
from stsnn.text import ragged


class CharacterFeature(Feature):
    """A common length as a share of each text, averaged. A text is its words, run together."""

    def __init__(self, name: str) -> None:
        super().__init__([name], reads="characters")

    def common_length(self, left: Tensor, right: Tensor) -> Tensor:
        """(characters, pairs) code points, padded with 0, to (pairs,)."""
        raise NotImplementedError

    def forward(self, batch: PairBatch) -> Tensor:
        left, right = batch.left, batch.right
        common = self.common_length(
            ragged.pad(batch.characters, left.character_starts, left.character_lengths),
            ragged.pad(batch.characters, right.character_starts, right.character_lengths),
        )
        rate = mean_of_both(common, left.character_lengths, common, right.character_lengths)
        return rate.unsqueeze(1)
