"""Building a model like `default`: distil its vectors, list its cues, then train all together."""

import dataclasses
import functools
import logging
from typing import Any

import numpy as np
import torch

from stsnn.builders.assemble import Parts, unfitted
from stsnn.builders.corpora import sources
from stsnn.builders.corpora.sources import RatedPair
from stsnn.builders.distillation.context import BuildContext
from stsnn.builders.distillation.data import DistillationData, gather_data
from stsnn.builders.distillation.entailment import entailment_labelled
from stsnn.builders.distillation.judge import judge_rated
from stsnn.builders.distillation.rule_pairs import rule_made
from stsnn.builders.distillation.word_costs import CostTraining, initial_costs, train_costs
from stsnn.builders.tables.cues import build_cues
from stsnn.builders.tables.inflections import join_inflections
from stsnn.builders.tables.spellings import build_spellings, class_count
from stsnn.builders.tables.word_usage import count_usage
from stsnn.heads.base import Head
from stsnn.model.config import Config
from stsnn.model.similarity import SimilarityModel
from stsnn.storage.checkpoint import Checkpoint
from stsnn.tables.contextual import ContextualVectors
from stsnn.tables.cues import Cues
from stsnn.tables.spellings import Spellings
from stsnn.training.distillation import joint, rated_pairs
from stsnn.training.distillation.cache import cache_key, kept
from stsnn.training.distillation.student import (
    Distillation,
    Taught,
    candidate_words,
    distil,
    initial_network,
    narrowed,
)
from stsnn.training.distillation.targets import TargetSpace

log = logging.getLogger(__name__)

_CONTRAST_BELOW = 3.0  # a rule whose pairs score less turns their meaning

Samples = dict[str, tuple[torch.Tensor, torch.Tensor]]  # features and labels, by pool


def finish_head(
    head: Head, names: list[str], samples: Samples, settings: joint.JointTraining, seed: int
) -> None:
    """The last training of the head, with the config's `final_` settings."""
    features, labels = samples["rules"]
    lowered = labels - settings.final_contrast_margin * (labels < _CONTRAST_BELOW)
    weights = settings.loss_weights | settings.final_loss_weights
    final = dataclasses.replace(settings, loss_weights=weights)
    samples = samples | {"rules": (features, lowered)}
    joint.train_head(head, names, samples, final, seed, final.final_head_rate)


def _ramped(rated: list[RatedPair], low: float, high: float) -> list[RatedPair]:
    """Ratings as labels that rise from 0 at `low` to 1 at `high`."""
    return [(a, b, min(max((score - low) / (high - low), 0), 1)) for a, b, score in rated]


class DistilledBuild:
    """Each slow step is kept in the cache, under a name made from all that it depends on."""

    def __init__(self, config: Config, parts: Parts, context: BuildContext) -> None:
        """`parts` has the tokenizer."""
        self.config, self.parts, self.context = config, parts, context
        self._recipe, self._tokenizer = config.training, parts["folding"][0]
        self._settings, self._seed = self._recipe["distil"], self._recipe["seed"]

    def checkpoint(self) -> Checkpoint:
        checkpoint = self.untrained()
        model, settings = checkpoint.model, joint.JointTraining(**self._recipe["joint"])
        head, names = model.head, model.feature_names
        log.info("training the head")
        joint.train_head(head, names, self.samples(model), settings, self._seed)
        log.info("training the head and the tables together")
        joint.train_together(model, self.pools, settings, self._seed)
        finish_head(head, names, self.samples(model), settings, self._seed)
        log.info("training equivalence")
        self.train_equivalence(model)
        return checkpoint

    def untrained(self) -> Checkpoint:
        recipe, equivalence = self._recipe, self._recipe["equivalence"]
        human = [
            sources.credit("stsb_train", pairs=len(self._stsb)),
            sources.PAWS | {"pairs": len(self._paws)},
        ]
        made = {
            "name": "model-labelled pairs, from the teachers and by rule",
            "terms": "as the vectors",
        }
        judges = [
            {key: own[key] for key in ("name", "terms")}
            for own in (recipe["judged_pairs"], equivalence["entailment"])
        ]
        labels = [*human, made, *judges]
        text = {"name": "the text of the vectors", "terms": "as the vectors"}
        vectors = ContextualVectors(**self.vectors)
        matches = narrowed(vectors, recipe["match_dimensions"], recipe["unknown_scale"])
        # Only for matching words: in a sentence vector, tense helps to tell intents apart.
        join_inflections(matches, self.spellings, recipe["inflection_pull"])
        costs = initial_costs(
            class_count(recipe["own_classes"]), **equivalence["network"], seed=self._seed
        )
        tables: Parts = {
            "table.vectors": (vectors, [*self.data.credits, *labels]),
            "table.matches": (matches, [text, *labels]),
            "table.network": (
                initial_network(matches, **recipe["word_network"], seed=self._seed),
                [text, *labels],
            ),
            "table.cues": (self.cues, [sources.WORDNET]),
            "table.spellings": (self.spellings, [sources.WORDNET, text]),
            "table.costs": (costs, [text, *labels]),
        }
        checkpoint = unfitted(self.config, self.parts | tables)
        checkpoint.sources["head"] = labels
        return checkpoint

    def samples(self, model: SimilarityModel) -> Samples:
        return joint.pool_features(model, self.pools, self._seed)

    def train_equivalence(self, model: SimilarityModel) -> None:
        settings, texts = self._recipe["equivalence"], self.data.sentences
        rules, labels = self._recipe["rule_pairs"]["rules"], settings["corpus_labels"]
        rows = {
            "human": _ramped(self._stsb, *settings["stsb_ramp"]),
            "judged": _ramped(self._judged, *settings["judged_ramp"]),
            "paws": self._paws,
            "corpus": [
                (texts[a], texts[b], labels[label])
                for a, b, label in self.data.pairs
                if label in labels
            ],
            "rules": [
                (a, b, rules[rule]["same"])
                for a, b, rule in self._rule_made
                if "same" in rules[rule]
            ],
            "entailment": self._entailment,
        }
        pools = {name: rated_pairs.labelled(found) for name, found in rows.items()}
        # Without these, all that it saw of texts with few shared words would be loose paraphrases.
        rated, unlike = self.pools["teacher"], settings["unlike"]
        is_short = rated.pairs.sizes().max(axis=0) <= unlike["max_bytes"]
        chosen = np.flatnonzero(is_short & (rated.labels < unlike["below"]))
        pool = rated.take(np.random.default_rng(self._seed).permutation(chosen)[: unlike["pairs"]])
        pools["unlike"] = dataclasses.replace(pool, labels=np.zeros_like(pool.labels))
        train_costs(model, pools, CostTraining(**settings["training"]), self._seed)

    @functools.cached_property
    def data(self) -> DistillationData:
        return gather_data(self._settings, self._seed, self.context)

    @functools.cached_property
    def vectors(self) -> dict[str, Any]:
        """The tensors of the distilled table."""
        data, settings = self.data, self._settings["distillation"]

        def run() -> dict[str, Any]:
            table = distil(self.taught(), self._tokenizer, Distillation(**settings), self._seed)
            return table.stored_tensors()

        texts = data.sentences, data.more_sentences, data.more_edits
        key = cache_key([texts, self._tokenizer.joiner_rules, self._seed, self._settings])
        return kept(data.folder / f"distilled-{key}", run)

    def taught(self) -> Taught:
        data, settings = self.data, self._settings
        weights, size = settings["teacher_weights"], settings["distillation"]["dimensions"]
        space = TargetSpace(data.sentence_vectors, weights, size)
        more = data.more_sentences + data.more_edits
        targets = [space.of_all(data.sentence_vectors), space.of_first(data.encoders[0](more))]
        words = candidate_words(data.tokens, data.real_sentences(), self._tokenizer)
        words = words[: settings["words"]]
        return Taught(
            sentences=data.sentences + more,
            targets=torch.cat(targets),
            partners=data.partners(),
            to_first=space.to_first,
            words=words,
            word_targets=space.of_all([encode(words) for encode in data.encoders], True),
        )

    @functools.cached_property
    def cues(self) -> Cues:
        from nltk.corpus import wordnet

        log.info("listing cues")
        return build_cues(wordnet, ContextualVectors(**self.vectors))

    @functools.cached_property
    def spellings(self) -> Spellings:
        from nltk.corpus import wordnet

        log.info("listing spellings")
        usage = count_usage(self.data.real_sentences())
        return build_spellings(wordnet, usage, self._recipe["own_classes"])

    @functools.cached_property
    def pools(self) -> joint.Pools:
        recipe, data, seed = self._recipe, self.data, self._seed
        teacher, rules = (
            rated_pairs.teacher_rated(data, recipe["teacher_pairs"], seed),
            recipe["rule_pairs"]["rules"],
        )
        entailed = recipe["entailed_pairs"]
        natural = teacher[: len(data.pairs)] + self._stsb
        rows = {
            "teacher": teacher,
            "judged": self._judged,
            "human": self._stsb,
            "paws": [(a, b, recipe["paws_scores"][int(label)]) for a, b, label in self._paws],
            "rules": [
                (a, b, rules[rule]["score"])
                for a, b, rule in self._rule_made
                if "score" in rules[rule]
            ],
            "entailed": [
                (a, b, entailed["score"])
                for a, b, label in self._entailment
                if label >= entailed["above"]
            ],
        }
        for name, sizes in recipe["long_pairs"].items():
            rows[name] = rated_pairs.paragraphs(data, natural, **sizes, seed=seed)
        return {name: rated_pairs.labelled(found) for name, found in rows.items()}

    @functools.cached_property
    def _judged(self) -> list[RatedPair]:
        return judge_rated(self.data, self._recipe["judged_pairs"], self._seed, self.context)

    @functools.cached_property
    def _entailment(self) -> list[RatedPair]:
        settings = self._recipe["equivalence"]["entailment"]
        return entailment_labelled(self.data, self.spellings, settings, self._seed, self.context)

    @functools.cached_property
    def _stsb(self) -> list[RatedPair]:
        return sources.stsb_train(self.context.data, self.data.held_out)

    @functools.cached_property
    def _paws(self) -> list[RatedPair]:
        return sources.paws_train(self.context.data, self.data.held_out)

    @functools.cached_property
    def _rule_made(self) -> list[tuple[str, str, str]]:
        tables, settings = (self.cues, self.spellings), self._recipe["rule_pairs"]
        return list(rule_made(self.data, *tables, self._tokenizer, self._seed, **settings))
