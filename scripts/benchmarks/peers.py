"""Pairs a second from Python strings to scores, beside other libraries."""

import functools
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import (
    Arguments,
    Pairs,
    Rows,
    fresh_pairs,
    in_own_process,
    peak_megabytes,
    seconds,
    stsb_pairs,
    stsb_rows,
)

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
# Not model2vec, whose weights are random here, nor the papers' models, which saw part of the set.
_ACCURACY_COUNTS = ("default", "WordLlama", "all-MiniLM-L6-v2")
_TENSOR = "tensor engine"  # the first model, on that engine
# The share of `--pairs` that a slow peer gets, which is still many of its batches.
_SHARES = {"WordLlama": 0.1, "all-MiniLM-L6-v2": 0.01}

Predict = Callable[[Any], Any]


def measure(arguments: Arguments) -> Rows:
    on_cpu = arguments.device == "cpu"
    transformer = "all-MiniLM-L6-v2" if on_cpu else "MiniLM's layers"
    systems = [
        *arguments.models,
        *(["WordLlama", _TENSOR, "model2vec"] if on_cpu else ["Arrow table"]),
        transformer,
    ]
    # In turns, so that a slow spell of the machine does not fall on one system alone.
    turns = [
        {system: in_own_process(_run, system, arguments, turn == 0) for system in systems}
        for turn in range(arguments.turns)
    ]
    rates = {system: [rate for turn in turns for rate in turn[system][0]] for system in systems}
    medians = {system: statistics.median(found) for system, found in rates.items()}
    return {
        system: {
            "pairs/s": medians[system],
            "slowest": min(rates[system]),
            "fastest": max(rates[system]),
            **{
                f"over {peer}": medians[system] / medians[peer]
                for peer in systems[-3 if on_cpu else -2 :]
            },
            **turns[0][system][1],
        }
        for system in systems
    }


def _run(
    system: str, arguments: Arguments, is_first_turn: bool
) -> tuple[list[float], dict[str, float]]:
    """Each run's rate, and other figures."""
    import pyarrow as pa

    predict = _PEERS[system](arguments.device) if system in _PEERS else _ours(system, arguments)
    count = max(1, int(arguments.pairs * _SHARES.get(system, 1)))
    supply, rates = fresh_pairs(arguments.data, count), []
    for _ in range(arguments.runs + 1):
        pairs: Any = next(supply)
        if system == "Arrow table":
            pairs = pa.table(list(zip(*pairs, strict=True)), ["a", "b"])
        rates.append(count / seconds(predict, pairs))
    figures = {"peak MB": peak_megabytes()}
    if arguments.data and system in _ACCURACY_COUNTS and is_first_turn:
        from scipy.stats import spearmanr

        labels = [float(row[4]) for row in stsb_rows(arguments.data, "test")]
        scores = predict(stsb_pairs(arguments.data, "test"))
        figures["STS-B test"] = 100 * spearmanr(scores, labels)[0]
    return rates[1:], figures


def _ours(system: str, arguments: Arguments) -> Predict:
    import stsnn

    model = arguments.models[0] if system in ("Arrow table", _TENSOR) else system
    engine = "tensor" if system == _TENSOR else "auto"
    return stsnn.load(model, arguments.device, engine=engine).predict


def _minilm(device: str) -> Predict:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(MINILM, device=device)
    return functools.partial(cosines, functools.partial(model.encode, batch_size=64))


def _minilm_layers(device: str) -> Predict:
    """In fp16 with random weights, so it needs no download. It is spared the tokenizer's time."""
    import torch

    layer = torch.nn.TransformerEncoderLayer(384, 12, 1536, activation="gelu", batch_first=True)
    network = torch.nn.Sequential(
        torch.nn.Embedding(30_522, 384), torch.nn.TransformerEncoder(layer, 6)
    )
    network.to(device, torch.float16).eval()

    @torch.inference_mode()
    def predict(pairs: Pairs) -> Any:
        # STS-B's sentences have about 1.25 tokens a word, and two that mark the ends.
        words = torch.tensor([text.count(" ") + 1 for pair in pairs for text in pair])
        lengths, order = (words * 5 // 4 + 2).sort()
        pooled = [
            network(torch.randint(30_522, (len(batch), int(batch[-1])), device=device)).mean(1)
            for batch in lengths.split(2048)
        ]
        vectors = torch.cat(pooled)[order.argsort().to(device)]
        return torch.cosine_similarity(vectors[0::2], vectors[1::2]).cpu()

    return predict


def _model2vec(_: str) -> Predict:
    from model2vec import StaticModel

    # Its speed does not depend on its weights.
    vectors = np.random.default_rng(0).standard_normal((30_522, 256), dtype=np.float32)
    return functools.partial(cosines, StaticModel(vectors, minilm_tokenizer()).encode)


def minilm_tokenizer() -> Any:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_pretrained(MINILM)
    tokenizer.no_padding()
    return tokenizer


def _wordllama(_: str) -> Predict:
    import wordllama

    folder = Path(wordllama.__file__).parent  # its default model comes in the package
    model = wordllama.WordLlama.load(cache_dir=folder, disable_download=True)
    return functools.partial(cosines, model.embed)


_PEERS = {
    "WordLlama": _wordllama,
    "all-MiniLM-L6-v2": _minilm,
    "MiniLM's layers": _minilm_layers,
    "model2vec": _model2vec,
}


def cosines(encode: Callable[[list[str]], Any], pairs: Pairs) -> Any:
    vectors = encode([text for pair in pairs for text in pair])
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return np.einsum("ij,ij->i", vectors[0::2], vectors[1::2]) / (lengths[0::2] * lengths[1::2])
