"""DeepPurple's affective similarity."""

from torch import Tensor

from stsnn.features.base import Feature, PairBatch, Side
from stsnn.tables.base import Entries


class AffectSimilarity(Feature):
    """2 minus the difference of the texts' mean ratings. A text with no rated word is neutral."""

    reads_sentence_vectors = True

    def __init__(self, table: str) -> None:
        super().__init__(["valence", "arousal"], table=table, reads="affect", bounds=(0.0, 2.0))

    def forward(self, batch: PairBatch) -> Tensor:
        entries = batch.entries[self.table]
        return 2 - (self._mean(batch.left, entries) - self._mean(batch.right, entries)).abs()

    def _mean(self, side: Side, entries: Entries) -> Tensor:
        rated = entries.weights[side.ids].sum(0).clamp(min=1)
        return side.vectors[self.table] / rated.unsqueeze(1)
