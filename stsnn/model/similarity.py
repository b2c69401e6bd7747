"""The whole path as one module: UTF-8 bytes in, scores out."""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn

from stsnn.features.base import PairBatch
from stsnn.model import batching
from stsnn.model.config import Config
from stsnn.tables.vectors import Entries
from stsnn.text.folding import Folding
from stsnn.text.lexicon import index_words
from stsnn.text.words import Words, split_words


class Comparison(NamedTuple):
    features: Tensor  # (pairs, features)
    is_identical: Tensor  # (pairs,): the same words in the same order
    has_blank: Tensor  # (pairs,): either text is empty or only white space


class SimilarityModel(nn.Module):
    """Scores pairs of texts from 0 to 5.

    Each side is in Arrow's string layout: uint8 `data`, and `offsets` with one more item than there
    are texts. The module sorts and batches the pairs by itself.
    """

    matrix_tables: list[str]  # declared, as TorchScript cannot infer the type of an empty list

    def __init__(self, config: Config, folding: Folding, tables: Mapping[str, nn.Module]) -> None:
        super().__init__()
        features = config.make_features()
        self.config = config
        self.feature_names = [name for feature in features for name in feature.names]
        self.matrix_tables = [feature.table for feature in features if feature.reads_similarities]
        self.folding = folding
        self.tables = nn.ModuleDict(tables)
        self.features = nn.ModuleList(features)
        self.head = config.make_head(len(self.feature_names))

    def forward(
        self,
        left_data: Tensor,
        left_offsets: Tensor,
        right_data: Tensor,
        right_offsets: Tensor,
        batch_size: int = 0,
    ) -> Tensor:
        """Scores: (pairs,). A positive `batch_size` caps the pairs in a batch."""
        comparison = self.compare(left_data, left_offsets, right_data, right_offsets, batch_size)
        scores: Tensor = self.head(comparison.features).clamp(0.0, 5.0)
        return scores.masked_fill(comparison.is_identical, 5.0).masked_fill(
            comparison.has_blank, 0.0
        )

    def compare(
        self,
        left_data: Tensor,
        left_offsets: Tensor,
        right_data: Tensor,
        right_offsets: Tensor,
        batch_size: int = 0,
    ) -> Comparison:
        """Everything but the head. Train on `head(compare(...).features)`, which is unclamped."""
        words = self._read(left_data, left_offsets, right_data, right_offsets)
        lexicon, ids = index_words(words)
        entries: dict[str, Entries] = {}
        for name, table in self.tables.items():
            entries[name] = table(lexicon)

        pairs = left_offsets.size(0) - 1
        extents = batching.extents_of(words)
        features = torch.zeros([pairs, len(self.feature_names)], device=ids.device)
        is_identical = torch.zeros([pairs], dtype=torch.bool, device=ids.device)
        for rows in batching.plan_batches(extents, batch_size):
            batch = self._batch(words, ids, extents, entries, rows, rows + pairs)
            columns: list[Tensor] = []
            for feature in self.features:
                columns.append(feature(batch))  # noqa: PERF401, as TorchScript unrolls this loop
            features.index_copy_(0, rows, torch.cat(columns, 1))
            is_identical.index_copy_(0, rows, batching.same_texts(batch.left, batch.right))
        return Comparison(features, is_identical, words.is_blank[:pairs] | words.is_blank[pairs:])

    def _read(
        self, left_data: Tensor, left_offsets: Tensor, right_data: Tensor, right_offsets: Tensor
    ) -> Words:
        """The words of all left texts, then of all right texts."""
        if left_offsets.size(0) != right_offsets.size(0):
            raise ValueError("the left and the right side hold different numbers of texts")
        left = left_data[int(left_offsets[0]) : int(left_offsets[-1])]
        right = right_data[int(right_offsets[0]) : int(right_offsets[-1])]
        offsets = torch.cat(
            [left_offsets - left_offsets[0], right_offsets[1:] - right_offsets[0] + left.size(0)]
        )
        return split_words(self.folding(torch.cat([left, right])), offsets.long())

    def _batch(
        self,
        words: Words,
        ids: Tensor,
        extents: batching.Extents,
        entries: dict[str, Entries],
        left_texts: Tensor,
        right_texts: Tensor,
    ) -> PairBatch:
        left = batching.lay_out(ids, extents, left_texts)
        right = batching.lay_out(ids, extents, right_texts)
        same = batching.same_words(left.ids, right.ids)
        similarities: dict[str, Tensor] = {}
        for name, table in self.tables.items():
            if name in self.matrix_tables:
                similarity = table.similarity(entries[name], left.ids, right.ids)  # type: ignore[operator]
                similarities[name] = torch.maximum(similarity, same.to(similarity.dtype))
        return PairBatch(left, right, words.characters, same, entries, similarities)
