"""Other readings of the papers, each one change away from a shipped model."""

import copy
import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from torch import Tensor

from stsnn.builders.assemble import read_sets, ridge_alpha
from stsnn.builders.papers import results
from stsnn.builders.papers.validation import Figures, Ridge, read_folds, validate
from stsnn.builders.tables.distributional import fit_composite
from stsnn.features.base import PairBatch
from stsnn.features.hit_rates import SoftHitRates
from stsnn.files.reading import read_labelled
from stsnn.files.source import ReadOptions
from stsnn.model.config import Config, Spec
from stsnn.model.similarity import SimilarityModel
from stsnn.runtime.pairs import Pairs
from stsnn.runtime.references import store_references
from stsnn.storage.checkpoint import load_checkpoint
from stsnn.storage.manifest import find_checkpoint
from stsnn.tables.base import Entries, Table
from stsnn.tables.unknown import same_unknown_words
from stsnn.text.lexicon import Lexicon

LEAST_SQUARES = 1e-6  # an alpha: collinear inputs leave plain least squares without one solution
NLTK_MEASURES = {f"{name}_or_same": name for name in ("path", "wu_palmer", "leacock_chodorow")}

# Candidates for selection: the kinds of feature that DeepPurple names and its final 15 lack.
_CANDIDATES: list[Spec] = [
    {"type": "soft_hit_rates", "table": "pmi", "form": "lemma"},
    {"type": "containment", "max_order": 4},
    {"type": "character_lcs"},
    {"type": "character_substring"},
    {"type": "lengths"},
]


@dataclasses.dataclass(frozen=True)
class Reading:
    config: Config
    parts: Mapping[str, Any]
    learner: Ridge
    pools: Sequence[Sequence[str]] = ()  # as in `validate`
    fallback: Sequence[str] | None = None
    within_file: bool = False
    empty_classes_agree: bool = False

    @classmethod
    def shipped(cls, name: str) -> "Reading":
        model = load_checkpoint(find_checkpoint(name)).model
        config = model.config.spelled_out()
        pools = list(config.training.get("pools", {}).values())
        return cls(config, model.parts(), Ridge(ridge_alpha(config.training)), pools)

    def but(self, **changes: Any) -> "Reading":
        return dataclasses.replace(self, **changes)

    def with_features(self, features: list[Spec]) -> "Reading":
        return self.but(config=dataclasses.replace(self.config, features=features))

    def with_options(self, where: Spec, **options: Any) -> "Reading":
        """Set `options` in the features that have all of `where`."""
        specs = self.config.features
        return self.with_features([s | options if where.items() <= s.items() else s for s in specs])

    def with_measures(self, replacements: Mapping[str, str]) -> "Reading":
        reading = self
        for old, new in replacements.items():
            reading = reading.with_options({"measure": old}, measure=new)
        return reading

    def model(self) -> SimilarityModel:
        """Its head is not fitted, and it has no reference texts."""
        model = SimilarityModel(self.config, self.parts).eval()
        for _, feature in model.features():
            if self.empty_classes_agree and isinstance(feature, SoftHitRates):
                feature.register_forward_hook(_agree_where_both_are_empty)
        return model

    def figures(self, data: Path) -> Figures:
        model, paths = self.model(), results.training_files(data)
        if model.z_scores():
            pairs = Pairs.join([read_labelled(path, ReadOptions())[0] for path in paths])
            store_references(model, pairs)
        sets = read_sets(model, paths, self.within_file)
        return validate(sets, read_folds(paths), self.learner, self.pools, self.fallback)


def klue(data: Path) -> Iterator[tuple[str, Reading]]:
    shipped = Reading.shipped("klue")
    z_scores = {"type": "centroid_z_score"}
    vectors = {name: shipped.parts[name] for name in ("table.window", "table.dm")}
    yield "as shipped", shipped
    yield "centroids of keywords", shipped.with_options(z_scores, words="keywords")
    yield "z-scores clamped to 20", shipped.with_options(z_scores, limit=20.0)
    yield "angles cut at 90 degrees", shipped.with_measures({"full_angle": "angle"})
    forced = {"composite": "similarity", "strict_composite": "strict"}
    yield "composite 1 for identical words", shipped.with_measures(forced)
    yield "unknown to WordNet scores 0", shipped.with_measures(NLTK_MEASURES)
    unmatched = {name: _UnknownScores0(table) for name, table in vectors.items()}
    yield "unknown to the vectors scores 0", shipped.but(parts={**shipped.parts, **unmatched})
    yield "WordNet reads surface forms", shipped.with_options({"table": "wordnet"}, form="surface")
    refitted = copy.deepcopy(vectors)
    for table in refitted.values():
        ratings = data / "wordsim/EN-WS-353-ALL.txt"
        fit_composite(table, ratings, shipped.parts["folding"], LEAST_SQUARES)
    yield "composite by least squares", shipped.but(parts={**shipped.parts, **refitted})
    yield "z-scores within the file", shipped.but(within_file=True)
    yield "fallback without MSR", shipped.but(fallback=shipped.config.training["pools"]["def+smt"])


def deeppurple(_data: Path) -> Iterator[tuple[str, Reading]]:
    shipped = Reading.shipped("deeppurple")
    soft, hard = {"type": "soft_hit_rates"}, {"type": "hard_hit_rates"}
    selecting = shipped.but(learner=dataclasses.replace(shipped.learner, selects=True))
    candidates = shipped.with_options(hard, max_order=4).config.features + _CANDIDATES
    yield "as shipped", shipped
    yield "least squares", shipped.but(learner=Ridge(LEAST_SQUARES))
    yield "selection among the 15", selecting
    yield "selection among more", selecting.with_features(candidates)
    yield "a class that both lack scores 1", shipped.but(empty_classes_agree=True)
    yield "BLEU on lemmas", shipped.with_options(hard, form="lemma")
    yield "BLEU on surface forms", shipped.with_options(hard, form="surface")
    yield "soft hit rates on surface forms", shipped.with_options(soft, form="surface")


class _UnknownScores0(Table):
    """`table`, but a word that it lacks does not match itself."""

    def __init__(self, table: Table) -> None:
        super().__init__(table.provides, same_word_scores_1=False)
        self.table = table

    def forward(self, lexicon: Lexicon) -> Entries:
        entries: Entries = self.table(lexicon)
        return entries

    def similarities(
        self, entries: Entries, left_ids: Tensor, right_ids: Tensor
    ) -> dict[str, Tensor]:
        same = (left_ids.unsqueeze(1) == right_ids) & (right_ids > 0)
        is_same_unknown = same_unknown_words(entries, left_ids, right_ids)
        matrices = self.table.similarities(entries, left_ids, right_ids)
        for measure, matrix in matrices.items():
            ones = same & self.table.sets_same_word_to_1(measure)
            matrices[measure] = matrix.masked_fill(ones, 1.0).masked_fill(is_same_unknown, 0.0)
        return matrices


def _agree_where_both_are_empty(_: Any, inputs: tuple[PairBatch], rates: Tensor) -> Tensor:
    words = inputs[0].left.lengths + inputs[0].right.lengths  # (pairs,)
    return rates.masked_fill((words == 0).unsqueeze(1), 1.0)
