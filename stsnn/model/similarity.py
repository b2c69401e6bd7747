"""The whole path as one module: UTF-8 bytes in, scores out."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from stsnn.annotate.annotator import Annotation
from stsnn.equivalence.writing import is_inverted_name, with_writing
from stsnn.errors import ConfigError
from stsnn.features import ngrams
from stsnn.features.base import Feature, PairBatch
from stsnn.features.centroids import CentroidZScore
from stsnn.heads.base import HeadInput
from stsnn.model import batching, planning
from stsnn.model.analysis import Analysis, ViewAnalysis, extents_of
from stsnn.model.batching import Layout
from stsnn.model.config import Config
from stsnn.model.planning import Plan
from stsnn.model.view import View
from stsnn.spelling.respelling import is_only_respelled
from stsnn.spelling.tokens import Tokens, counted_marks
from stsnn.stored import Trainable, merge_trainable
from stsnn.tables.base import Entries
from stsnn.tables.cues import cue_details
from stsnn.tables.pooling import sentence_vectors
from stsnn.tables.quantities import Quantities, read_quantities
from stsnn.tables.spellings import spelling_details
from stsnn.text import selection
from stsnn.text.lexicon import index_words
from stsnn.text.splitting import SplitText
from stsnn.text.words import Words, hash_texts, join_words


class Comparison(NamedTuple):
    features: Tensor  # (pairs, features)
    lengths: Tensor  # (pairs,): the mean of the two texts' numbers of words
    is_identical: Tensor  # (pairs,): the same words in the same order
    has_blank: Tensor  # (pairs,): either text is empty or only white space
    is_respelled: Tensor  # (pairs,): they differ in nothing but spelling; see `Spelling`
    equivalence: Tensor  # (pairs,), from 0 to 1, if that was asked for and the model has it


def is_decided(compared: Comparison) -> Tensor:
    """(pairs,): whether the head gives the score, and not a fixed rule."""
    return ~(compared.is_identical | compared.has_blank | compared.is_respelled)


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
        tables = {name: parts[f"table.{name}"] for name in config.tables}
        self.spelling, self.equivalence = config.make_spelling(), config.make_equivalence()
        self.reads_writing = self.equivalence is not None and self.equivalence.version >= 2
        for name, reader in config.readers():
            for table, reads in reader.needs():
                if reads not in (provided := tables[table].provides):
                    raise ConfigError(
                        f"{name} needs {reads}, but its table has {', '.join(provided)}"
                    )
        for feature in (feature for view in views for feature in view.features):
            feature.bind(tables)
        for part in filter(None, [self.spelling, self.equivalence]):  # they have a single view
            views[0].entry_tables += [table for table, _ in part.needs()]
            views[0].matrix_tables += [
                table for table, reads in part.needs() if reads == "similarity"
            ]
        if self.spelling is not None:
            views[0].quantity_tables.append(self.spelling.cues)
        self.config = config
        self.feature_names = config.feature_names()
        self.forms = [view.choice.form for view in views]
        computed = [name for view in views for name in view.names]
        columns = torch.tensor([computed.index(name) for name in self.feature_names])
        self.register_buffer("columns", columns, persistent=False)

        self.tokenizer = parts["folding"]
        self.annotator = config.make_annotator(parts)
        self.tables: Any = nn.ModuleDict(tables)
        self.views: Any = nn.ModuleList(views)
        self.head = config.make_head()
        self.domains = list(self.head.domains)

    def device(self) -> torch.device:
        return self.columns.device

    def parts(self) -> dict[str, Any]:
        """What the constructor was given."""
        parts = {"folding": self.tokenizer}
        if self.annotator is not None:
            parts |= {"tagger": self.annotator.tagger, "word_forms": self.annotator.word_forms}
        return parts | {f"table.{name}": table for name, table in self.tables.items()}

    def trainable(self) -> Trainable:
        return merge_trainable(part.trainable() for part in [*self.tables.values(), self.head])

    def features(self) -> list[tuple[int, Feature]]:
        """Each with the position of its view."""
        return [(at, feature) for at, view in enumerate(self.views) for feature in view.features]

    def z_scores(self) -> dict[str, tuple[View, CentroidZScore]]:
        """The features that hold reference texts, by name."""
        return {
            view.choice.prefix() + feature.names[0]: (view, feature)
            for view in self.views
            for feature in view.features
            if feature.has_references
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
        return self.score(compared, domains)

    def score(self, compared: Comparison, domains: Tensor) -> Tensor:
        """The head's output, clamped, under the rules for identical, respelled and empty texts."""
        scores: Tensor = self.head(HeadInput(compared.features, compared.lengths, domains, 0.0))
        scores = scores.clamp(0.0, 5.0)
        if self.spelling is not None:
            scores = scores.clamp(max=self.spelling.highest_score)
            scores = scores.masked_fill(compared.is_respelled, self.spelling.respelled_score)
        return scores.masked_fill(compared.is_identical, 5.0).masked_fill(compared.has_blank, 0.0)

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
        analysis = self.analyse(self.read(left_data, left_offsets, right_data, right_offsets))
        left = torch.arange(left_offsets.size(0) - 1, device=left_data.device)
        return self.compare_texts(analysis, left, left + left.size(0), batch_size, temperature)

    def analyse(self, text: SplitText) -> Analysis:
        """All that depends on one text alone: its words and their look-ups."""
        annotation = self.annotate(text, self.forms)
        views: list[ViewAnalysis] = []
        spelled = text.words
        for view in self.views:
            words, is_chosen = view.words(annotation)
            ids, entries = self._look_up(words, view.entry_tables + view.vector_tables)
            vectors: dict[str, Tensor] = {}
            unsummed = {name: entries[name] for name in view.vector_tables}
            kept = {name: entries[name] for name in view.entry_tables}
            extents = extents_of(words, view.reads_characters)
            numbers = _quantities(words, ids, entries, view.quantity_tables)
            tokens: Tokens | None = None
            if self.spelling is not None:
                table = entries[self.spelling.table]
                accents = counted_marks(self.tokenizer.marks(text), ids, spelling_details(table))
                quantities = numbers[self.spelling.cues]
                marks = self.spelling.with_cases(accents, text, quantities)
                tokens = self.spelling.read(text, marks, accents, ids, table, quantities)
                if self.reads_writing:
                    tokens = Tokens(tokens.keys, with_writing(tokens.flags, text))
                spelled = Words(
                    words.characters,
                    words.starts,
                    words.lengths,
                    words.hashes + marks,
                    words.word_offsets,
                )
            views.append(
                ViewAnalysis(
                    words, is_chosen, ids, extents, kept, numbers, vectors, unsummed, tokens
                )
            )
        lengths = text.words.word_offsets.diff()
        return Analysis(views, hash_texts(spelled), lengths, text.is_blank)

    def with_vectors(self, analysis: Analysis) -> Analysis:
        """With each text's sentence vectors. They are large, so this pays only for reused texts."""
        views = []
        for own in analysis.views:
            vectors = {
                name: sentence_vectors(entries, own.ids, own.words.word_offsets)
                for name, entries in own.unsummed.items()
            }
            views.append(own._replace(vectors=own.vectors | vectors, unsummed={}))
        return analysis._replace(views=views)

    def join(self, parts: Sequence[Analysis]) -> Analysis:
        """The texts of each part in turn, under one lexicon. The parts are from `with_vectors`."""
        views = []
        for at, view in enumerate(self.views):
            own = [part.views[at] for part in parts]
            words = join_words([part.words for part in own])
            ids, entries = self._look_up(words, view.entry_tables)
            vectors = {
                name: torch.cat([part.vectors[name] for part in own]) for name in own[0].vectors
            }
            is_chosen = torch.cat([part.is_chosen for part in own])
            extents = extents_of(words, view.reads_characters)
            read = [part.tokens for part in own if part.tokens is not None]
            tokens = Tokens(*map(torch.cat, zip(*read, strict=True))) if read else None
            numbers = _quantities(words, ids, entries, view.quantity_tables)
            views.append(
                ViewAnalysis(words, is_chosen, ids, extents, entries, numbers, vectors, {}, tokens)
            )
        per_text = zip(*(part[1:] for part in parts), strict=True)
        return Analysis(views, *map(torch.cat, per_text))

    def compare_texts(
        self,
        analysis: Analysis,
        left: Tensor,
        right: Tensor,
        batch_size: int,
        temperature: float,
        with_equivalence: bool = False,
    ) -> Comparison:
        """`left` and `right` are each pair's texts, by their positions in `analysis`."""
        outputs: list[Tensor] = []
        is_respelled = torch.zeros_like(left, dtype=torch.bool)
        equivalence = torch.zeros_like(left, dtype=torch.float32)
        for index, view in enumerate(self.views):
            own = analysis.views[index]
            values = torch.zeros(
                [left.size(0), len(view.names)], dtype=torch.float32, device=left.device
            )
            plans = planning.plan_batches(own.extents, left, right, batch_size)
            for group in planning.in_groups(plans):
                for at, layout in enumerate(self._lay_out(own, left, right, group)):
                    rows = group[at].rows
                    batch = self._with_matrices(own, layout, view.matrix_tables, temperature)
                    values.index_copy_(0, rows, view(batch))
                    ours, theirs = batch.left.tokens, batch.right.tokens
                    if ours is not None and theirs is not None:
                        is_same = is_only_respelled(ours, theirs)
                        if self.reads_writing:
                            is_same |= is_inverted_name(ours, theirs)
                        is_respelled.index_copy_(0, rows, is_same)
                    if self.equivalence is not None and with_equivalence:
                        equivalence.index_copy_(0, rows, self.equivalence(batch))
            outputs.append(values)

        has_blank = analysis.is_blank[left] | analysis.is_blank[right]
        return Comparison(
            features=torch.cat(outputs, 1).index_select(1, self.columns),
            lengths=(analysis.lengths[left] + analysis.lengths[right]).float() / 2,
            is_identical=analysis.hashes[left] == analysis.hashes[right],
            has_blank=has_blank,
            is_respelled=is_respelled,
            equivalence=equivalence.masked_fill(has_blank, 0.0),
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
        ends = selection.read(
            [left_offsets[0], left_offsets[-1], right_offsets[0], right_offsets[-1]]
        )
        left, right = left_data[ends[0] : ends[1]], right_data[ends[2] : ends[3]]
        offsets = torch.cat(
            [left_offsets - left_offsets[0], right_offsets[1:] - right_offsets[0] + left.size(0)]
        )
        data = torch.cat([left, right])
        text: SplitText = self.tokenizer(data, offsets.long())
        return text

    def _look_up(self, words: Words, tables: list[str]) -> tuple[Tensor, dict[str, Entries]]:
        """Each word's lexicon id, and what each of `tables` holds for the distinct words."""
        lexicon, ids = index_words(words)
        entries: dict[str, Entries] = {}
        for name, table in self.tables.items():
            if name in tables:
                entries[name] = table(lexicon)
        return ids, entries

    def batch(
        self, view: ViewAnalysis, left: Tensor, right: Tensor, tables: list[str], temperature: float
    ) -> PairBatch:
        """The pairs of these texts, with the word similarities of `tables`."""
        plan = Plan(torch.arange(left.size(0), device=left.device), [-1, -1])
        layout = self._lay_out(view, left, right, [plan])[0]
        return self._with_matrices(view, layout, tables, temperature)

    def _lay_out(
        self, view: ViewAnalysis, left: Tensor, right: Tensor, plans: list[Plan]
    ) -> list[Layout]:
        batches = [
            (
                batching.pad_texts(view, left[plan.rows], plan.widths[0]),
                batching.pad_texts(view, right[plan.rows], plan.widths[1]),
            )
            for plan in plans
        ]
        if self.spelling is None:
            return [Layout(a, b, ngrams.same_words(a.ids, b.ids), None) for a, b in batches]
        layouts: list[Layout] = self.spelling(view, batches)
        return layouts

    def _with_matrices(
        self, view: ViewAnalysis, layout: Layout, tables: list[str], temperature: float
    ) -> PairBatch:
        batch = batching.make_batch(view, layout, temperature)
        for name, table in self.tables.items():
            if name in tables:
                matrices = table.similarities(batch.entries[name], batch.left.ids, batch.right.ids)
                for measure, matrix in matrices.items():
                    ones = batch.same if table.sets_same_word_to_1(measure) else None
                    batch.similarities[name + "." + measure] = _settled(
                        matrix, ones, batch.in_reach
                    )
        return batch


def _quantities(
    words: Words, ids: Tensor, entries: dict[str, Entries], tables: list[str]
) -> dict[str, Quantities]:
    found: dict[str, Quantities] = {}
    for name in tables:
        if name not in found:
            found[name] = read_quantities(ids, words.word_offsets, cue_details(entries[name]))
    return found


def _settled(matrix: Tensor, ones: Tensor | None, in_reach: Tensor | None) -> Tensor:
    """Word similarities set to 1 at `ones`, and to 0 where not `in_reach`.

    The matrix is changed in place, unless it needs gradients.
    """
    if matrix.requires_grad:
        matrix = matrix.clone() if ones is None else torch.maximum(matrix, ones.to(matrix.dtype))
    elif ones is not None:
        matrix.masked_fill_(ones, 1.0)
    return matrix if in_reach is None else matrix.masked_fill_(~in_reach, 0.0)
