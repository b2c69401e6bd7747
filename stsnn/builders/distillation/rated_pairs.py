"""The labelled pairs that a distilled model's head and tables are trained on together."""

import itertools
import random
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from stsnn.builders.distillation.contrast_pairs import Rules
from stsnn.builders.distillation.data import DistillationData
from stsnn.builders.distillation.edits import nearest
from stsnn.runtime.pairs import as_pairs
from stsnn.tables.cues import Cues
from stsnn.text.strings import words_of
from stsnn.text.tokenizer import Tokenizer
from stsnn.training.labelled import Labelled

_NEIGHBOURS = 8


def labelled(rows: list[tuple[str, str, float]]) -> Labelled:
    labels = np.array([label for *_, label in rows], np.float32)
    return Labelled(as_pairs([row[:2] for row in rows]), labels, np.full(len(rows), -1))


def close_pairs(data: DistillationData, neighbour_pairs: int, seed: int) -> dict[str, Tensor]:
    """Edited copies with their originals and with each other, then neighbours in the corpus."""
    generator = torch.Generator().manual_seed(seed)
    vectors, originals = data.sentence_vectors, data.originals
    corpus = len(vectors) - len(originals)
    copies = corpus + originals.argsort(stable=True)
    # Half as the edits were drawn, which favours the labelled domains.
    queries = torch.cat(
        [
            originals[torch.randint(len(originals), [neighbour_pairs // 2], generator=generator)],
            torch.randint(corpus, [neighbour_pairs // 2], generator=generator),
        ]
    )
    distinct, inverse = queries.unique(return_inverse=True)
    ranks = torch.randint(_NEIGHBOURS, [len(queries)], generator=generator)
    neighbours = nearest(vectors[distinct], vectors[:corpus], _NEIGHBOURS)[inverse, ranks]

    first = torch.cat([originals, copies[:-1], queries])
    second = torch.cat([torch.arange(corpus, len(vectors)), copies[1:], neighbours])
    return {"first": first, "second": second}


def teacher_rated(
    data: DistillationData, first: Tensor, second: Tensor
) -> list[tuple[str, str, float]]:
    vectors = data.sentence_vectors
    scores = torch.cat(
        [
            5 * (vectors[ours] * vectors[theirs]).sum(1).clamp(min=0)
            for ours, theirs in zip(first.split(8192), second.split(8192), strict=True)
        ]
    )
    rows = zip(first.tolist(), second.tolist(), scores.tolist(), strict=True)
    return [(data.sentences[a], data.sentences[b], score) for a, b, score in rows]


def rule_made(
    data: DistillationData,
    cues: Cues,
    tokenizer: Tokenizer,
    seed: int,
    max_words: int,
    rules: Mapping[str, Mapping[str, Any]],
) -> list[tuple[str, str, float]]:
    """For each rule, up to `pairs` sentences beside what it makes of them, at its `score`."""
    corpus = data.sentences[: len(data.sentences) - len(data.originals)]
    sentences = [words for words in words_of(corpus, tokenizer) if len(words) <= max_words]
    random.Random(seed).shuffle(sentences)
    maker, rows = Rules(cues, seed), []
    for name, rule in rules.items():
        changes = ((words, getattr(maker, name)(words)) for words in sentences)
        made = itertools.islice((change for change in changes if change[1]), rule["pairs"])
        rows += [(" ".join(words), " ".join(changed), rule["score"]) for words, changed in made]
    return rows
