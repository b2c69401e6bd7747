"""Sentences of the corpus, beside what the rules of `contrast_pairs` make of them."""

import itertools
import random
from collections.abc import Iterator, Mapping
from typing import Any

from stsnn.builders.distillation.contrast_pairs import Rules
from stsnn.builders.distillation.data import DistillationData
from stsnn.tables.cues import Cues
from stsnn.tables.spellings import Spellings
from stsnn.text.strings import words_of
from stsnn.text.tokenizer import Tokenizer


def rule_made(
    data: DistillationData,
    cues: Cues,
    spellings: Spellings,
    tokenizer: Tokenizer,
    seed: int,
    max_words: int,
    rules: Mapping[str, Mapping[str, Any]],
) -> Iterator[tuple[str, str, str]]:
    """For each rule, up to `pairs` sentences beside what it makes of them, and its name."""
    corpus = [
        text for text in data.sentences[: len(data.neighbours)] if text.count(" ") < max_words
    ]
    random.Random(seed).shuffle(corpus)
    sentences = [words for words in words_of(corpus[:200_000], tokenizer) if words]
    maker = Rules(cues, spellings.lemmas_by_word(), seed)
    for name, rule in rules.items():
        changes = ((words, getattr(maker, name)(words)) for words in sentences)
        made = ((" ".join(words), " ".join(changed), name) for words, changed in changes if changed)
        yield from itertools.islice(
            (row for row in made if row[1] not in data.held_out), rule["pairs"]
        )
