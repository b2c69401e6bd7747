"""Deduplication: its time and memory as rows grow, and the share of duplicates that it finds."""

import random
import string
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import (
    Arguments,
    Rows,
    in_own_process,
    many_sentences,
    stsb_pairs,
    with_costs,
)
from benchmarks.peers import minilm_tokenizer

_THRESHOLD = 4.5  # `deduplicate`'s default
_PLANTED = 0.01  # of the rows
_EXHAUSTIVE_ROWS = 20_000
_LEAST_COSINE = 0.4  # pairs below it are only sampled
_SAMPLED = 0.01
_TEMPLATE = (
    "Thank you for writing to our support team. We have read your message about {} with care, and "
    "a member of staff will answer as soon as possible. Please keep this notice for your records."
)


def measure(arguments: Arguments) -> Rows:
    large, small = arguments.rows, arguments.rows // 10
    runs = [(kind, small) for kind in _KINDS] + [("sentences", large)]
    rows = {f"{n:,} {kind}": in_own_process(_timed, kind, n, arguments) for kind, n in runs}
    tenth, whole = (rows[f"{count:,} sentences"] for count in (small, large))
    whole["over a tenth"] = whole["seconds"] / tenth["seconds"]
    for count in (small, large) if arguments.slow_peers else (small,):
        peer = rows[f"{count:,} sentences, semhash"] = in_own_process(_semhash, count, arguments)
        peer["over ours"] = peer["seconds"] / rows[f"{count:,} sentences"]["seconds"]
    rows.update(in_own_process(_recall, min(_EXHAUSTIVE_ROWS, large), arguments))
    return rows


def _timed(kind: str, count: int, arguments: Arguments) -> dict[str, float]:
    import stsnn

    texts = _KINDS[kind](arguments.data, count)
    planted = {} if kind == "equal rows" else plant(texts)
    scorer = stsnn.load(arguments.models[0], arguments.device)
    removed, costs = with_costs(lambda: scorer.deduplicate(texts).removed)
    row = costs | {"removed": len(removed)}
    # Those that the model would merge with a kept original, but for copies, which a hash finds
    open_rows = [later for later, earlier in planted.items() if earlier not in removed]
    pairs = [(texts[later], texts[planted[later]]) for later in open_rows]
    scores = scorer.predict(pairs)
    is_due = (scores >= _THRESHOLD) & (scores < 5) & (scorer.equivalence(pairs) >= 0.5)
    return row | _found(np.compress(is_due, open_rows).tolist(), removed)


def _found(due: list[int], removed: dict[int, int]) -> dict[str, float]:
    return (
        {"due": len(due), "found %": 100 * sum(row in removed for row in due) / len(due)}
        if due
        else {}
    )


def _recall(count: int, arguments: Arguments) -> Rows:
    """Against scoring every pair but those of a low cosine. A sample checks that they hold none."""
    import pyarrow as pa

    import stsnn
    from stsnn.runtime.engines import vector_runner

    scorer = stsnn.load(arguments.models[0], arguments.device)
    plant(texts := many_sentences(arguments.data, count))
    column, generator = pa.array(texts, pa.large_string()), np.random.default_rng(0)
    vectors = vector_runner(scorer._runner).vectors(column)
    matches: list[list[tuple[int, float, float]]] = [[] for _ in texts]
    below = 0
    for start in range(0, count, 1000):
        cosines = vectors[start : start + 1000] @ vectors[: start + 1000].T
        is_scored = (cosines >= _LEAST_COSINE) | (generator.random(cosines.shape) < _SAMPLED)
        later, earlier = np.nonzero(np.tril(is_scored, start - 1))
        pairs = pa.table({"a": column.take(start + later), "b": column.take(earlier)})
        scores = scorer.predict(pairs)
        high = np.flatnonzero(scores >= _THRESHOLD)
        below += int(np.count_nonzero(cosines[later[high], earlier[high]] < _LEAST_COSINE))
        for at, equivalence in zip(high, scorer.equivalence(pairs.take(high)), strict=True):
            matches[start + later[at]].append((earlier[at], scores[at], equivalence))

    rows: Rows = {}
    for name, least in (("exhaustive", 0.5), ("exhaustive, merging contrasts", 0)):
        is_kept = [True] * count
        for row, own in enumerate(matches):
            is_kept[row] = not any(is_kept[other] and value >= least for other, _, value in own)
        due = [
            row for row, own in enumerate(matches)
            if not is_kept[row] and all(score < 5 for _, score, _ in own)
        ]  # fmt: skip
        removed = scorer.deduplicate(texts, merge_contrasts=not least).removed
        rows[f"{count:,} sentences, {name}"] = {
            "removed": len(removed),
            **_found(due, removed),
            "sampled matches": below,
        }
    return rows


def _semhash(count: int, arguments: Arguments) -> dict[str, float]:
    from model2vec import StaticModel
    from semhash import SemHash

    plant(texts := many_sentences(arguments.data, count))
    model = StaticModel(in_own_process(_word_piece_vectors), minilm_tokenizer(), normalize=True)
    result, costs = with_costs(lambda: SemHash.from_records(texts, model=model).self_deduplicate())
    return costs | {"removed": count - len(result.selected)}


def _word_piece_vectors() -> Any:
    """`default`'s vectors, as a graph's speed depends on them. Rarer pieces weigh more."""
    import pyarrow as pa

    import stsnn

    tokenizer = minilm_tokenizer()
    pieces = [
        tokenizer.id_to_token(at).removeprefix("##") for at in range(tokenizer.get_vocab_size())
    ]
    weights = np.where(np.arange(len(pieces)) < 2100, 0.3, 1).astype(np.float32)
    return (
        stsnn.load(device="cpu")._runner.vectors(pa.array(pieces, pa.large_string()))
        * weights[:, None]
    )


def plant(texts: list[str]) -> dict[int, int]:
    """Makes rows of the second half changed copies of rows in the first, to which they map."""
    generator, half = random.Random(0), len(texts) // 2
    rows = generator.sample(range(half, len(texts)), int(_PLANTED * len(texts)))
    planted = {row: generator.randrange(half) for row in rows}
    for row, original in planted.items():
        words = texts[original].split()
        at = generator.choice([at for at, word in enumerate(words) if len(word) > 4] or [0])
        word = words[at]
        words[at : at + 2] = generator.choice(
            [
                [word[:2] + word[3:4] + word[2:3] + word[4:], *words[at + 1 : at + 2]],  # a typo
                [word[:3] + word[-1], *words[at + 1 : at + 2]],  # an abbreviation
                ["".join(words[at : at + 2])],
                ["the", *words[at : at + 2]],
            ]
        )
        texts[row] = " ".join(words)
    return planted


def _phrases(data: Path, count: int) -> list[str]:
    """Of three words, drawn from STS-B's."""
    texts = (text for pair in stsb_pairs(data, "train") for text in pair)
    found = {word.strip(string.punctuation) for text in texts for word in text.split()}
    words = sorted(word for word in found if word.isalpha() and word.islower() and len(word) > 3)
    generator = random.Random(0)
    return [" ".join(generator.sample(words, 3)) for _ in range(count)]


_KINDS: dict[str, Callable[[Path, int], list[str]]] = {
    "sentences": many_sentences,
    "three-word phrases": _phrases,
    "equal rows": lambda _, count: [_TEMPLATE.format("your order")] * count,
    "templates with a number": lambda _, count: [
        _TEMPLATE.format(f"order {n}") for n in range(count)
    ],
    "templates with three words": lambda data, count: list(
        map(_TEMPLATE.format, _phrases(data, count))
    ),
}
