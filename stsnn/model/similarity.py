"""The whole path as one module: UTF-8 bytes in, scores out."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from stsnn.annotate.annotator import Annotation
from stsnn.errors import ConfigError
from stsnn.features.base import PairBatch
from stsnn.features.centroids import CentroidZScore
from stsnn.heads.base import HeadInput
from stsnn.model import batching
from stsnn.model.config import Config
from stsnn.model.view import View
from stsnn.tables.base import Entries
from stsnn.text.lexicon import Lexicon, index_words
from stsnn.text.splitting import SplitText, split_text
from stsnn.text.words import hash_texts


class Comparison(NamedTuple):
    features: Tensor  # (pairs, features)
    lengths: Tensor  # (pairs,): the mean of the two texts' numbers of words
    is_identical: Tensor  # (pairs,): the same words in the same order
    has_blank: Tensor  # (pairs,): either text is empty or only white space


class SimilarityModel(nn.Module):
    """Scores pairs of texts from 0 to 5.

    Each side is in Arrow's string layout: uint8 `data`, and `offsets` with one more item than there
    are texts. The module sorts and batches the pairs by itself.
    """

    domains: list[str]  # declared, as TorchScript cannot infer the type of an empty list
    columns: Tensor  # (features,): where each is among the views' outputs

    def __init__(self, config: Config, parts: Mapping[str, Any]) -> None:
        """`parts` has a module for each of `config.part_names()`."""
        super().__init__()
        views: list[Any] = config.make_views()
        for feature in (feature for view in views for feature in view.features if feature.table):
            provided = parts[f"table.{feature.table}"].provides
            if feature.reads not in provided:
                lack = f"needs {feature.reads}, but its table has {', '.join(provided)}"
                raise ConfigError(f"{feature.names[0]} {lack}")
        self.config = config
        self.feature_names = config.feature_names()
        self.forms = [view.choice.form for view in views]
        computed = [name for view in views for name in view.names]
        columns = torch.tensor([computed.index(name) for name in self.feature_names])
        self.register_buffer("columns", columns, persistent=False)

        self.folding = parts["folding"]
        self.annotator = config.make_annotator(parts)
        self.tables: Any = nn.ModuleDict({name: parts[f"table.{name}"] for name in config.tables})
        self.views: Any = nn.ModuleList(views)
        self.head = config.make_head(len(self.feature_names))
        self.domains = list(getattr(self.head, "domains", []))

    def device(self) -> torch.device:
        return self.columns.device

    def parts(self) -> dict[str, Any]:
        """What the constructor was given."""
        parts = {"folding": self.folding}
        if self.annotator is not None:
            parts |= {"tagger": self.annotator.tagger, "word_forms": self.annotator.word_forms}
        return parts | {f"table.{name}": table for name, table in self.tables.items()}

    def z_scores(self) -> dict[str, tuple[View, CentroidZScore]]:
        """The features that hold reference texts, by name."""
        return {
            view.choice.prefix() + feature.names[0]: (view, feature)
            for view in self.views
            for feature in view.features
            if isinstance(feature, CentroidZScore)
        }

    def forward(
        self,
        left_data: Tensor,
        left_offsets: Tensor,
        right_data: Tensor,
        right_offsets: Tensor,
        batch_size: int = 0,
        domains: Tensor | None = None,
    ) -> Tensor:
        """Scores: (pairs,).

        A positive `batch_size` caps the pairs in a batch. `domains` is as in `HeadInput`.
        """
        compared = self.compare(left_data, left_offsets, right_data, right_offsets, batch_size)
        if domains is None:
            domains = torch.full_like(compared.lengths, -1, dtype=torch.int64)
        scores: Tensor = self.head(HeadInput(compared.features, compared.lengths, domains, 0.0))
        scores = scores.clamp(0.0, 5.0).masked_fill(compared.is_identical, 5.0)
        return scores.masked_fill(compared.has_blank, 0.0)

    def compare(
        self,
        left_data: Tensor,
        left_offsets: Tensor,
        right_data: Tensor,
        right_offsets: Tensor,
        batch_size: int = 0,
        temperature: float = 0.0,
    ) -> Comparison:
        """Everything before the head. A positive `temperature` gives the features' smooth forms."""
        text = self.read(left_data, left_offsets, right_data, right_offsets)
        annotation = self.annotate(text, self.forms)
        pairs = left_offsets.size(0) - 1
        outputs: list[Tensor] = []
        for view in self.views:
            words = view.words(annotation)
            lexicon, ids = index_words(words)
            entries = self._look_up(lexicon, view.tables)
            extents = batching.extents_of(words, view.reads_characters)
            values = torch.zeros([pairs, len(view.names)], device=ids.device)
            for rows in batching.plan_batches(extents, batch_size):
                batch = batching.make_batch(words, ids, extents, entries, rows, temperature)
                self._add_similarities(batch, view.matrix_tables)
                values.index_copy_(0, rows, view(batch))
            outputs.append(values)

        hashes, lengths = hash_texts(text.words), text.words.word_offsets.diff()
        return Comparison(
            features=torch.cat(outputs, 1).index_select(1, self.columns),
            lengths=(lengths[:pairs] + lengths[pairs:]) / 2,
            is_identical=hashes[:pairs] == hashes[pairs:],
            has_blank=text.is_blank[:pairs] | text.is_blank[pairs:],
        )

    def annotate(self, text: SplitText, forms: list[str]) -> Annotation:
        if self.annotator is None:
            nothing = text.is_blank[:0]
            return Annotation({"surface": text.words}, nothing.long(), nothing)
        annotation: Annotation = self.annotator(text, forms)
        return annotation

    def read(
        self, left_data: Tensor, left_offsets: Tensor, right_data: Tensor, right_offsets: Tensor
    ) -> SplitText:
        """All left texts, then all right texts."""
        if left_offsets.size(0) != right_offsets.size(0):
            raise ValueError("the left and the right side hold different numbers of texts")
        left = left_data[int(left_offsets[0]) : int(left_offsets[-1])]
        right = right_data[int(right_offsets[0]) : int(right_offsets[-1])]
        offsets = torch.cat(
            [left_offsets - left_offsets[0], right_offsets[1:] - right_offsets[0] + left.size(0)]
        )
        data = torch.cat([left, right])
        return split_text(data, self.folding(data), offsets.long())

    def _look_up(self, lexicon: Lexicon, names: list[str]) -> dict[str, Entries]:
        entries: dict[str, Entries] = {}
        for name, table in self.tables.items():
            if name in names:
                entries[name] = table(lexicon)
        return entries

    def _add_similarities(self, batch: PairBatch, names: list[str]) -> None:
        for name, table in self.tables.items():
            if hasattr(table, "similarities") and name in names:
                matrices = table.similarities(batch.entries[name], batch.left.ids, batch.right.ids)
                for measure, matrix in matrices.items():
                    if table.same_word_scores_1:
                        matrix = torch.maximum(matrix, batch.same.to(matrix.dtype))
                    batch.similarities[name + "." + measure] = matrix
