"""The longest texts, and deduplication."""

import random
from typing import Any

import numpy as np

from benchmarks.common import (
    Arguments,
    Rows,
    fresh_pairs,
    in_own_process,
    median_seconds,
    peak_megabytes,
    seconds,
    stsb_pairs,
)


def long_texts(arguments: Arguments) -> Rows:
    return {
        f"{model}, {kind}": in_own_process(_long_texts, model, kind, arguments)
        for model in arguments.models
        for kind in ("prose", "short words", "symbols")
    }


def _long_texts(model: str, kind: str, arguments: Arguments) -> dict[str, float]:
    """Texts of 8,192 bytes. Each symbol is a word, which makes the largest matrices possible."""
    import stsnn

    scorer, supply = stsnn.load(model, arguments.device), fresh_pairs(arguments.data, 300)
    count = 1 if kind != "prose" else 1000 if model == "default" else 10

    def text() -> str:
        if kind == "symbols":
            return "".join(random.choices("$%&#+=<>", k=8192))
        parts = [left for left, _ in next(supply)] if kind == "prose" else _short_words()
        return " ".join(parts).encode()[:8192].decode(errors="ignore")

    pairs = [(text(), text()) for _ in range(count)]
    row = {"pairs": count, "seconds a pair": seconds(scorer.predict, pairs) / count}
    if kind == "prose":
        short = fresh_pairs(arguments.data, 10_000)
        beside = median_seconds(lambda others: scorer.predict([pairs[0], *others]), short, 3)
        apart = median_seconds(lambda rest: list(map(scorer.predict, [pairs[:1], rest])), short, 3)
        row["with 10,000 short, over apart"] = beside / apart
    return row | {"peak MB": peak_megabytes()}


def _short_words() -> list[str]:
    """As many distinct real words as a text can hold, in random order."""
    import stsnn

    known = stsnn.load(device="cpu").module.tables["vectors"].vocabulary.words()
    shortest = sorted((word for word in known if word.isascii() and word.isalpha()), key=len)[:2300]
    return random.sample(shortest, len(shortest))


def dedupe(arguments: Arguments) -> Rows:
    import stsnn

    rows: Rows = {f"{arguments.pairs:,} sentences": in_own_process(_dedupe, arguments)}
    scorer = stsnn.load(arguments.models[0], arguments.device)
    texts = [text for pair in stsb_pairs(arguments.data, "dev") for text in pair]
    random.Random(0).shuffle(texts)
    scores: list[Any] = []  # each text against those before it
    for start in range(0, len(texts), 100):
        scores += list(scorer.similarity_matrix(texts[start : start + 100], texts[: start + 100]))
    for threshold in (4.5, 4.0):
        kept: list[int] = []
        for text, row in enumerate(scores):
            kept += [] if np.any(row[kept] >= threshold) else [text]
        # Copies are found by their hash, so they would flatter the recall.
        expected = {
            text for text in set(range(len(texts))) - set(kept) if scores[text][:text].max() < 5
        }
        found = scorer.deduplicate(texts, threshold, merge_contrasts=True).removed
        recall = len(expected & set(found)) / len(expected)
        rows[f"STS-B dev at {threshold}"] = {"removed": len(expected), "recall": recall}
    return rows


def _dedupe(arguments: Arguments) -> dict[str, float]:
    """STS-B's sentences, and then new ones that join the halves of two."""
    import stsnn

    texts = [t for pair in stsb_pairs(arguments.data, "train", "dev", "test") for t in pair]
    split, generator = [text.split() for text in texts], random.Random(0)
    while len(texts) < arguments.pairs:
        first, second = generator.sample(split, 2)
        texts.append(" ".join(first[: len(first) // 2] + second[len(second) // 2 :]))
    scorer, results = stsnn.load(arguments.models[0], arguments.device), []
    taken = seconds(lambda: results.append(scorer.deduplicate(texts[: arguments.pairs])))
    return {"seconds": taken, "peak MB": peak_megabytes(), "removed": len(results[0].removed)}
