"""A scorer with a sentence encoder, beside that encoder alone on the same distinct texts."""

import functools
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.common import Arguments, Rows, fresh_pairs, in_own_process

_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_PAIRS = 500


def measure(arguments: Arguments) -> Rows:
    return dict(in_own_process(_measure, arguments))


def _measure(arguments: Arguments) -> Rows:
    from sentence_transformers import SentenceTransformer

    import stsnn

    own = stsnn.load(arguments.models[0], arguments.device)
    model = SentenceTransformer(_ENCODER, device=arguments.device)
    jobs: dict[str, Callable[[Any, list[str]], Any]] = {
        "predict": lambda scorer, x: scorer.predict(list(zip(x[::2], x[1::2], strict=True))),
        "match": lambda scorer, x: scorer.match(x[::2], x[1::2]),
        "deduplicate": lambda scorer, x: scorer.deduplicate(x),
    }
    own.with_encoder(model).deduplicate([f"warm-up {number}" for number in range(400)])
    supply, turns = fresh_pairs(arguments.data, _PAIRS), []
    for _ in range(arguments.runs):
        texts = [text for pair in next(supply) for text in pair]
        calls = [functools.partial(model.encode, list(set(texts)))]
        calls += [functools.partial(job, own.with_encoder(model), texts) for job in jobs.values()]
        calls.append(functools.partial(own.with_encoder, model))
        turns.append([_times(call) for call in calls])
    medians = np.median(turns, 0)  # (calls, the clock and the CPU)
    names = [f"the encoder alone, {2 * _PAIRS:,} texts", *jobs, "with_encoder, once"]
    return {
        name: {"seconds": each[0], "over the encoder": ratios[0], "by CPU time": ratios[1]}
        for name, each, ratios in zip(names, medians, medians / medians[0], strict=True)
    }


def _times(call: Callable[[], Any]) -> tuple[float, float]:
    start, cpu_start = time.perf_counter(), time.process_time()
    call()
    return time.perf_counter() - start, time.process_time() - cpu_start
