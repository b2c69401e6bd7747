"""Microseconds a pair in each stage of a `predict` call: the tensor engine, on one thread."""

import collections
import contextlib
import functools
import sys
import time
from collections.abc import Callable
from typing import Any
from unittest import mock

from benchmarks.common import Arguments, Rows, fresh_pairs, in_own_process


def measure(arguments: Arguments) -> Rows:
    rows: Rows = collections.defaultdict(dict)
    for model in arguments.models:
        for stage, microseconds in in_own_process(_stages, model, arguments).items():
            rows[stage][model] = microseconds
    return rows


def _stages(model: str, arguments: Arguments) -> dict[str, float]:
    import torch

    import stsnn
    from stsnn.model import batching, planning, similarity

    torch.set_num_threads(1)
    scorer = stsnn.load(model, arguments.device, engine="tensor")
    module = scorer.module
    stages: list[tuple[str, Any, str]] = [
        ("strings to Arrow", sys.modules["stsnn.scorer"], "as_pairs"),
        ("folding", module.tokenizer.folding, "forward"),
        ("splitting and hashing", module.tokenizer, "forward"),
        *(("tags and lemmas", part, "forward") for part in [module.annotator] if part),
        ("distinct words", similarity, "index_words"),
        *(("table look-up", table, "forward") for table in module.tables.values()),
        ("sentence vectors", batching, "sentence_vectors"),
        *(("tokens", part, "read") for part in [module.spelling] if part),
        *(("respelling", part, "forward") for part in [module.spelling] if part),
        ("number words", similarity, "read_quantities"),
        ("batching", planning, "plan_batches"),
        *(("batching", batching, step) for step in ("pad_texts", "make_batch")),
        *(("similarity matrices", table, "similarities") for table in module.tables.values()),
        *(
            (type(feature).__name__, feature, "forward")
            for view in module.views
            for feature in view.features
        ),
        ("head", module.head, "forward"),
    ]
    seconds: dict[str, float] = collections.defaultdict(float)

    def now() -> float:
        if arguments.device != "cpu":
            torch.cuda.synchronize(arguments.device)
        return time.perf_counter()

    def timed(stage: str, function: Callable[..., Any], *inputs: Any) -> Any:
        start, inner = now(), sum(seconds.values())
        result = function(*inputs)
        own = now() - start - (sum(seconds.values()) - inner)  # less the stages that it called
        seconds[stage] += own
        return result

    supply = fresh_pairs(arguments.data, arguments.pairs // 2)
    scorer.predict(next(supply))
    engine = scorer._runner.engine
    # A GPU has two workers at any thread count, whose stages would be counted in each other's.
    serial = engine.limits()._replace(workers=1)
    with contextlib.ExitStack() as patches:
        patches.enter_context(mock.patch.object(engine, "limits", return_value=serial))
        for stage, owner, name in stages:
            wrapper = functools.partial(timed, stage, getattr(owner, name))
            patches.enter_context(mock.patch.object(owner, name, wrapper))
        timed("other", scorer.predict, next(supply))
    return {stage: 1e6 * s / (arguments.pairs // 2) for stage, s in seconds.items()}
