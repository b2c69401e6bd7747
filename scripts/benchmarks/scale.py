"""The longest texts."""

import random

from benchmarks.common import (
    Arguments,
    Rows,
    fresh_pairs,
    in_own_process,
    median_seconds,
    peak_megabytes,
    seconds,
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
