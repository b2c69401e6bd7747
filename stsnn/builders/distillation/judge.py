"""Pairs of the corpus, rated by a cross-encoder: a transformer that reads both texts at once."""

import functools
import json
import random
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from tqdm import tqdm
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from stsnn.builders.corpora.sources import RatedPair
from stsnn.builders.distillation.context import BuildContext
from stsnn.training.distillation.cache import by_text, cache_key
from stsnn.training.distillation.edits import half_precision
from stsnn.training.distillation.encoded import EncodedTexts

TextPairs = Sequence[Sequence[str]]

_BATCH_SIZE = 64
_SHARD_SIZE = 5000  # a stopped build loses no more than this


class Judge:
    """A classifier of pairs, from a Hugging Face name or a folder."""

    def __init__(self, name: str, device: torch.device) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.network = AutoModelForSequenceClassification.from_pretrained(name).to(device).eval()

    @torch.no_grad()
    def logits(self, pairs: TextPairs) -> Tensor:
        """(pairs, classes), on the CPU."""
        device = self.network.device
        found = [torch.zeros(0, self.network.config.num_labels)]
        with half_precision(device):
            for start in tqdm(range(0, len(pairs), _BATCH_SIZE), desc="labelling", disable=None):
                sides = map(list, zip(*pairs[start : start + _BATCH_SIZE], strict=True))
                inputs = self.tokenizer(*sides, padding=True, return_tensors="pt").to(device)
                found.append(self.network(**inputs).logits.float().cpu())
        return torch.cat(found)


def judged(
    pairs: TextPairs, name: str, label: Callable[[Judge, TextPairs], Tensor], context: BuildContext
) -> list[float]:
    """What `label` makes of each pair with the judge of that name, through the cache."""
    judge = functools.cache(lambda: Judge(name, context.device))  # a warm cache needs none
    labels = by_text(
        context.cache / f"judge-{cache_key(name)}",
        [json.dumps(pair) for pair in pairs],
        lambda keys: label(judge(), list(map(json.loads, keys))),
        _SHARD_SIZE,
    )
    return labels.tolist()


def judge_rated(
    data: EncodedTexts, settings: Mapping[str, Any], seed: int, context: BuildContext
) -> list[RatedPair]:
    pairs = pairs_to_judge(data, settings["pairs"], seed)
    scores = judged(pairs, settings["name"], _similarity, context)
    return [(*pair, score) for pair, score in zip(pairs, scores, strict=True)]


def pairs_to_judge(
    data: EncodedTexts, counts: Mapping[str, int], seed: int
) -> list[tuple[str, str]]:
    """So many of each kind. A larger count keeps the pairs of a smaller, which the cache has."""
    own = {(min(a, b), max(a, b)) for a, b, _ in data.pairs}
    closest = {(min(both), max(both)) for both in enumerate(data.neighbours[:, 0].tolist())}
    kinds = {
        "corpus": own,
        "neighbours": closest - own,
        "edits": set(enumerate(data.originals.tolist(), len(data.neighbours))),
    }
    pairs = []
    for kind, count in counts.items():
        rows = sorted(kinds[kind])
        random.Random(seed).shuffle(rows)
        pairs += [(data.sentences[a], data.sentences[b]) for a, b in rows[:count]]
    return pairs


def _similarity(judge: Judge, pairs: TextPairs) -> Tensor:
    return 5 * judge.logits(pairs)[:, 0].sigmoid()
