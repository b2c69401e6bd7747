"""A model of another language: new tables from the user's texts, and none of the English lists."""

import dataclasses
import math
import random
from typing import Any

import torch

from stsnn.model.similarity import SimilarityModel
from stsnn.storage.checkpoint import Checkpoint
from stsnn.stored import pack_spellings
from stsnn.tables import spelling_flags
from stsnn.tables.cues import Cues
from stsnn.tables.networks import WordCosts
from stsnn.tables.spellings import Spellings
from stsnn.text.joiners import JOINER_RULES
from stsnn.text.tokenizer import SIGN_RULES, Tokenizer
from stsnn.text.unicode import by_character
from stsnn.training.distillation import joint, rated_pairs
from stsnn.training.distillation.encoded import EncodedTexts
from stsnn.training.distillation.student import (
    Distillation,
    Taught,
    distil,
    initial_network,
    narrowed,
)
from stsnn.training.distillation.targets import TargetSpace
from stsnn.training.distillation.user_texts import Words

_ENGLISH_JOINERS = ("apostrophe", "negation")
_SIGNS = spelling_flags.SIGN | spelling_flags.SOFT_SIGN | spelling_flags.QUESTION_MARK
_STRICT_COST = 6.0  # of any difference, which leaves an equivalence of 0.002
_OTHER_NUMBER_SCORE = 2.55
_TEACHER_PAIRS: dict[str, Any] = {"neighbours": 40_000, "random": 6000}
_LEAST_STEPS = 500
SETTINGS = Distillation(
    vocabulary=0,
    buckets=8192,
    dimensions=256,
    epochs=6,
    batch_size=512,
    vector_rate=0.005,
    weight_rate=0.02,
    window_rate=0.01,
    window={
        "own_classes": 1000,
        "shared_classes": 300,
        "inputs": 64,
        "sum_inputs": 64,
        "units": 64,
    },
    misspelt=5000,
    pair_loss=0.0,
    word_loss=0.5,
)
JOINT = joint.JointTraining(
    pairs={"teacher": 400, "numbers": 24, "paragraphs": 4},
    loss_weights={"teacher": 1.0, "numbers": 0.1, "paragraphs": 0.04},
    contrasts=["cues.number_conflict"],
    alignment_share=0.4,
    tables=["matches"],
    head_steps=500,
    steps=200,
    head_rate=0.004,
    vector_rate=0.0015,
    weight_rate=0.002,
    network_rate=0.01,
    head_pairs={"paragraphs": 32},
    final_head_rate=0.003,
    final_contrast_margin=0.0,
)


def language_tokenizer(english: Tokenizer) -> Tokenizer:
    rules = [rule for rule in JOINER_RULES + SIGN_RULES if rule not in _ENGLISH_JOINERS]
    folding = english.folding
    return Tokenizer(
        **by_character(folding.range_starts, folding.range_codes, folding.range_marks),
        joiners=pack_spellings(rules),
        clitics=pack_spellings([]),
    )


def for_language(
    parent: Checkpoint, tokenizer: Tokenizer, texts: EncodedTexts, words: Words, seed: int
) -> Checkpoint:
    """Of `parent`, only the config and the signs stay. Its head is where training starts."""
    english = parent.model
    space = TargetSpace(texts.sentence_vectors, [1.0], SETTINGS.dimensions)
    taught = Taught(
        sentences=texts.sentences,
        targets=space.of_all(texts.sentence_vectors),
        partners=texts.partners(),
        to_first=space.to_first,
        words=words.folded,
        word_targets=space.of_all([words.vectors], centres_itself=True),
    )
    epochs = math.ceil(_LEAST_STEPS * SETTINGS.batch_size / len(texts.sentences))
    settings = dataclasses.replace(
        SETTINGS, vocabulary=len(words.folded), epochs=max(SETTINGS.epochs, epochs)
    )
    vectors = distil(taught, tokenizer, settings, seed)
    matches = narrowed(vectors, 64, unknown_scale=0.7)
    tables = {
        "vectors": vectors,
        "matches": matches,
        "network": initial_network(matches, 300, min(8, matches.vectors.size(1)), 32, seed),
        "cues": _no_cues(),
        "spellings": _plain_spellings(english.tables["spellings"], words.folded),
        "costs": _strict_costs(english.tables["costs"]),
    }
    config = dataclasses.replace(
        english.config, tables=english.config.tables | {"vectors": {"type": "contextual_vectors"}}
    )
    parts = {f"table.{name}": table for name, table in tables.items()}
    model = SimilarityModel(config, parts | {"folding": tokenizer}).eval()
    model.head.load_state_dict(english.head.state_dict())

    pools = _pools(texts, seed)
    joint.train_together(model, pools, JOINT, seed)
    samples = joint.pool_features(model, pools, seed)
    joint.train_head(model.head, model.feature_names, samples, JOINT, seed, JOINT.final_head_rate)
    sources = {part: [] if part != "folding" else own for part, own in parent.sources.items()}
    return Checkpoint(model, sources | {"head": parent.sources["head"]})


def _pools(texts: EncodedTexts, seed: int) -> joint.Pools:
    # Teachers differ in what they give unrelated texts: 0 or 0.8. Texts are in random order.
    rows = torch.arange(len(texts.neighbours))
    low = min(float(rated_pairs.teacher_scores(texts, rows, rows.roll(1)).median()), 4.99)
    scale = [[low + share * (5 - low), score] for share, score in ((0, 0.2), (0.8, 3.9), (1, 5))]
    counts = _TEACHER_PAIRS | {"scale": scale, "bounds": {}}
    rated = rated_pairs.teacher_rated(texts, counts, seed)
    generator, numbers = random.Random(seed), []
    for text in generator.choices(texts.sentences[: len(rows)], k=1000):
        words = text.split()
        at, both = generator.randint(0, len(words)), generator.sample(range(2, 200), 2)
        first, second = (" ".join([*words[:at], str(number), *words[at:]]) for number in both)
        numbers.append((first, second, _OTHER_NUMBER_SCORE))
    paragraphs = rated_pairs.paragraphs(texts, rated, 600, 20, seed)
    pools = {"teacher": rated, "numbers": numbers, "paragraphs": paragraphs}
    return {name: rated_pairs.labelled(found) for name, found in pools.items()}


def _no_pairs(words: int) -> dict[str, torch.Tensor]:
    return {
        "row_sizes": torch.zeros(words, dtype=torch.int32),
        "columns": torch.zeros(0, dtype=torch.int32),
        "levels": torch.zeros(0, dtype=torch.uint8),
    }


def _no_cues() -> Cues:
    """Numerals need no list. A table has at least one word."""
    flags, values = torch.zeros(1, dtype=torch.int16), torch.zeros(0, dtype=torch.float64)
    return Cues(pack_spellings(["+"]), flags, values, **_no_pairs(1))


def _plain_spellings(english: Spellings, words: list[str]) -> Spellings:
    """Signs keep their flags. No listed word may be a typo, an abbreviation or initials."""
    listed = zip(english.synonyms.vocabulary.words(), english.flags.tolist(), strict=True)
    flags = dict.fromkeys((word for word in words if word.isalpha()), spelling_flags.SOLID)
    flags |= {word: own & _SIGNS for word, own in listed if own & _SIGNS}
    rows = torch.arange(len(flags), dtype=torch.int32)
    return Spellings(
        spellings=pack_spellings(list(flags)),
        flags=torch.tensor(list(flags.values()), dtype=torch.int32),
        classes=torch.zeros(len(flags), dtype=torch.int16),
        standards=rows,
        lemmas=rows.clone(),
        long_forms=torch.zeros(0, 2, dtype=torch.int32),
        **_no_pairs(len(flags)),
    )


def _strict_costs(english: WordCosts) -> WordCosts:
    constant = {
        "output_weights": torch.zeros_like(english.output_weights),
        "output_biases": torch.tensor([_STRICT_COST]),
    }
    return WordCosts(**english.stored_tensors() | constant)
