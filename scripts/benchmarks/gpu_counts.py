"""What scoring would ask of a GPU, counted on a CPU with the CUDA branches forced."""

import random
from typing import Any
from unittest import mock

from benchmarks.common import Arguments, Pairs, Rows, fresh_pairs, in_own_process

_PAIRS, _LONG_WORDS = 10_000, 300


def measure(arguments: Arguments) -> Rows:
    return {
        f"{model}, {call}": row
        for model in arguments.models
        for call, row in in_own_process(_calls, model, arguments).items()
    }


def _calls(model: str, arguments: Arguments) -> Rows:
    import torch

    import stsnn

    torch.set_num_threads(1)  # the counts hold for one thread
    scorer = stsnn.load(model, "cpu", engine="tensor")
    pairs = next(fresh_pairs(arguments.data, _PAIRS))
    words, generator = " ".join(left for left, _ in pairs).split(), random.Random(0)
    left, right = (" ".join(generator.sample(words, _LONG_WORDS)) for _ in range(2))
    rows = {
        "50 pairs": _count(scorer.predict, pairs[:50]),
        "10,000 pairs": _count(scorer.predict, pairs),
        "in batches of 500": _count(scorer.predict, pairs, batch_size=500),
        "with a 300-word pair": _count(scorer.predict, [*pairs, (left, right)]),
        "equivalence": _count(scorer.equivalence, pairs),
    }
    for row in rows.values():
        row["x 10,000 pairs'"] = row["operations"] / rows["10,000 pairs"]["operations"]
    return rows


def _count(call: Any, pairs: Pairs, **options: Any) -> dict[str, float]:
    from benchmarks.cuda_branches import cuda_branches
    from stsnn.model import batching

    make_batch, batches = batching.make_batch, []

    def noted(*inputs: Any) -> Any:
        batch = make_batch(*inputs)
        batches.append((batch.same.numel(), batch.left.lengths, batch.right.lengths))
        return batch

    with mock.patch.object(batching, "make_batch", noted), cuda_branches() as counts:
        call(pairs, **options)
    used = sum(int((left * right).sum()) for _, left, right in batches)
    return {
        "batches": len(batches),
        "% not padding": 100 * used / sum(cells for cells, _, _ in batches),
        "waits": counts.waits.total(),
        "% float64": 100 * counts.float64_cells / counts.cells,
        "operations": counts.operations,
    }
