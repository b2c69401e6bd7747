"""Building a model like `default`: distil its vectors, list its cues, then train all together."""

import functools
import logging
from typing import Any

from stsnn.builders.assemble import Parts, unfitted
from stsnn.builders.corpora import sources
from stsnn.builders.distillation import joint, rated_pairs
from stsnn.builders.distillation.cache import BuildContext, cache_key, kept
from stsnn.builders.distillation.data import DistillationData, gather_data
from stsnn.builders.distillation.distil import Distillation, distil, narrowed
from stsnn.builders.tables.cues import build_cues
from stsnn.model.config import Config
from stsnn.storage.checkpoint import Checkpoint
from stsnn.tables.cues import Cues
from stsnn.tables.vectors import WordVectors

log = logging.getLogger(__name__)


class DistilledBuild:
    """Each slow step is kept in the cache, under a name made from all that it depends on."""

    def __init__(self, config: Config, parts: Parts, context: BuildContext) -> None:
        """`parts` has the tokenizer."""
        self.config, self.parts, self.context = config, parts, context
        self._recipe, self._tokenizer = config.training, parts["folding"][0]
        self._settings, self._seed = self._recipe["distil"], self._recipe["seed"]

    def checkpoint(self) -> Checkpoint:
        credits = self.data.credits
        human = sources.credit("stsb_train", pairs=len(self.pools["human"]))
        matches = narrowed(WordVectors(**self.vectors), self._recipe["match_dimensions"])
        tables: Parts = {
            "table.vectors": (WordVectors(**self.vectors), [*credits, human]),
            "table.matches": (matches, [*credits, human]),
            "table.cues": (self.cues, [sources.WORDNET]),
        }
        checkpoint = unfitted(self.config, self.parts | tables)
        model, settings = checkpoint.model, joint.JointTraining(**self._recipe["joint"])
        log.info("training the head")
        samples = joint.pool_features(model, self.pools, self._seed)
        joint.train_head(model.head, model.feature_names, samples, settings, self._seed)
        log.info("training the head and the vectors together")
        joint.train_together(model, self.pools, settings, self._seed)
        made = {
            "name": "model-labelled pairs, from the teacher and by rule",
            "terms": "as the vectors",
        }
        checkpoint.sources["head"] = [human, made]
        return checkpoint

    @functools.cached_property
    def data(self) -> DistillationData:
        return gather_data(self._settings, self._tokenizer, self._seed, self.context)

    @functools.cached_property
    def vectors(self) -> dict[str, Any]:
        """The tensors of the distilled table."""
        data, settings = self.data, self._settings["distillation"]

        def run() -> dict[str, Any]:
            sentences = data.sentences, data.sentence_vectors
            words = data.words, data.word_vectors
            table = distil(
                *sentences, *words, self._tokenizer, Distillation(**settings), self._seed
            )
            return table.stored_tensors()

        return kept(data.folder / f"distilled-{self._key(settings)}", run)

    @functools.cached_property
    def cues(self) -> Cues:
        from nltk.corpus import wordnet

        log.info("listing cues")
        return build_cues(wordnet, WordVectors(**self.vectors))

    @functools.cached_property
    def pools(self) -> joint.Pools:
        data, count = self.data, self._recipe["neighbour_pairs"]
        chosen = kept(
            data.folder / f"pairs-{self._key(count)}",
            lambda: rated_pairs.close_pairs(data, count, self._seed),
        )
        pairs, labels = sources.stsb_train(self.context.data)
        rows = {
            "teacher": rated_pairs.teacher_rated(data, **chosen),
            "human": [(*pair, label) for pair, label in zip(pairs, labels, strict=True)],
            "rules": rated_pairs.rule_made(
                data, self.cues, self._tokenizer, self._seed, **self._recipe["rule_pairs"]
            ),
        }
        return {name: rated_pairs.labelled(found) for name, found in rows.items()}

    def _key(self, settings: Any) -> str:
        return cache_key([self.data.sentences, self._seed, settings])
