"""The labelled pairs that a distilled model's head and tables are trained on together."""

import random
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from stsnn.runtime.chunks import MAX_TEXT_BYTES
from stsnn.runtime.pairs import as_pairs
from stsnn.training.distillation.encoded import EncodedTexts
from stsnn.training.labelled import Labelled

RatedPair = tuple[str, str, float]


def labelled(rows: Sequence[RatedPair]) -> Labelled:
    labels = np.array([label for *_, label in rows], np.float32)
    return Labelled(as_pairs([row[:2] for row in rows]), labels, np.full(len(rows), -1))


def teacher_rated(data: EncodedTexts, settings: Mapping[str, Any], seed: int) -> list[RatedPair]:
    """Edited copies with their originals and each other, neighbours, random pairs, the corpus' own.

    `scale` maps the teachers' scores to people's. They miss contradictions, so `bounds` holds the
    corpus' pairs to their labels.
    """
    generator = torch.Generator().manual_seed(seed)
    originals, corpus = data.originals, len(data.neighbours)
    copies = corpus + originals.argsort(stable=True)

    def drawn(count: int) -> Tensor:
        """Half as the edits were drawn, which favours the labelled domains."""
        edited = originals[torch.randint(len(originals), [count // 2], generator=generator)]
        return torch.cat([edited, torch.randint(corpus, [count // 2], generator=generator)])

    queries, strangers = drawn(settings["neighbours"]), drawn(settings["random"])
    ranks = torch.rand(len(queries), generator=generator).square() * data.neighbours.size(1)
    own = torch.tensor([pair[:2] for pair in data.pairs], dtype=torch.int64).view(-1, 2)
    first = torch.cat([own[:, 0], originals, copies[:-1], queries, strangers])
    second = torch.cat(
        [
            own[:, 1],
            torch.arange(corpus, len(data.sentences)),
            copies[1:],
            data.neighbours[queries, ranks.long()],
            (strangers + 1) % corpus,  # each source is in random order
        ]
    )
    knots = np.array(settings["scale"])
    rated = np.interp(teacher_scores(data, first, second).numpy(), knots[:, 0], knots[:, 1])
    scores = torch.from_numpy(rated).float()
    bounds = torch.tensor([settings["bounds"].get(pair[2], [0.0, 5.0]) for pair in data.pairs])
    scores[: len(own)].clamp_(*bounds.view(-1, 2).unbind(1))
    rows = zip(first.tolist(), second.tolist(), scores.tolist(), strict=True)
    return [(data.sentences[a], data.sentences[b], score) for a, b, score in rows]


def teacher_scores(data: EncodedTexts, first: Tensor, second: Tensor) -> Tensor:
    """Five times the mean of the teachers' cosines."""
    blocks = list(zip(first.split(8192), second.split(8192), strict=True))
    cosines = [
        torch.cat([(vectors[a].float() * vectors[b]).sum(1) for a, b in blocks])
        for vectors in data.sentence_vectors
    ]
    return 5 * torch.stack(cosines).mean(0).clamp(0, 1)


def paragraphs(
    data: EncodedTexts, rated: Sequence[RatedPair], count: int, sentences: int, seed: int
) -> list[RatedPair]:
    """Texts of up to so many `sentences`. Half are unrelated, and mostly of one source.

    The others join rated pairs of like scores, and have their mean.
    """
    generator = random.Random(seed)
    close = sorted((row for row in rated if row[2] >= 2.5), key=lambda row: row[2]) or rated
    spans, rows = list(data.spans.values()), []
    for _ in range(count):
        size = round(2 * (sentences / 2) ** generator.random())
        if generator.random() < 0.5:
            span = generator.choice([*spans, *[range(len(data.neighbours))] * (len(spans) // 4)])
            sizes = size, generator.choice([size, size, generator.randint(1, size)])
            left, right = (
                [data.sentences[row] for row in generator.choices(span, k=n)] for n in sizes
            )
            score = 0.2
        else:
            width = len(close) // 5 + 1
            start = round((len(close) - width) * generator.random() ** 0.5)
            parts = [close[start + generator.randrange(width)] for _ in range(size)]
            left, right, score = (
                [p[0] for p in parts],
                [p[1] for p in parts],
                sum(p[2] for p in parts) / size,
            )
            if generator.random() < 0.3:  # a rewording may take its points in another order
                at = generator.randrange(size)
                right[at : at + 4] = generator.sample(right[at : at + 4], len(right[at : at + 4]))
        while max(len(" ".join(side).encode()) for side in (left, right)) > MAX_TEXT_BYTES:
            left, right = (side[: max(1, len(side) * 9 // 10)] for side in (left, right))
        rows.append((" ".join(left), " ".join(right), score))
    return rows
