"""Edited copies of sentences: near neighbours, which a corpus has few of, for a teacher to rate."""

import random
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.nn import functional

_MARKS = ".,;:!?\"'()"


def half_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the processor has instructions for it, as it is then several times quicker."""
    is_quick = device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=is_quick)


def nearest(queries: Tensor, vectors: Tensor, count: int) -> Tensor:
    """(queries, count): the closest rows of `vectors` after the closest, the query's own."""
    mean = vectors.float().mean(0)
    queries, vectors = functional.normalize(queries - mean), functional.normalize(vectors - mean)
    count = min(count, len(vectors) - 1)
    with half_precision(vectors.device):
        transposed = vectors.T.to((queries[:1] @ queries[:1].T).dtype)  # cast once
        found = [(block @ transposed).topk(count + 1).indices for block in queries.split(512)]
    return torch.cat(found)[:, 1:]


def edited(
    sentence: str,
    neighbour: str,
    related: Mapping[str, Sequence[str]],
    generator: random.Random,
) -> str:
    """`sentence` after one to four edits, which draw on a similar sentence and on related words."""
    words, others = sentence.split(), neighbour.split()
    for _ in range(generator.choice([1, 1, 2, 2, 3, 4])):
        at, chance = generator.randrange(len(words)), generator.random()
        known = [i for i, word in enumerate(words) if word.strip(_MARKS).lower() in related]
        if chance < 0.5 and known:
            at = generator.choice(known)
            choices = related[words[at].strip(_MARKS).lower()]
            words[at] = choices[int(len(choices) * generator.random() ** 2)]
        elif chance < 0.65 and len(words) > 4:
            del words[at : at + generator.randint(1, 3)]
        elif chance < 0.8:
            start = generator.randrange(len(others))
            words[at : at + generator.randint(0, 2)] = others[start : start + 3]
        else:
            cut = at * len(others) // len(words)
            words = words[:at] + others[cut:] if chance < 0.9 else others[:cut] + words[at:]
    return " ".join(words)
