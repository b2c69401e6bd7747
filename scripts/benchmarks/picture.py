"""Accuracy against speed, as a table and as the picture in docs/performance.md."""

import functools
import statistics
from pathlib import Path

from benchmarks.common import (
    Arguments,
    Rows,
    fresh_pairs,
    in_own_process,
    stsb_pairs,
    stsb_rows,
    with_costs,
)
from benchmarks.peers import MINILM, Predict, cosines

PICTURE = Path(__file__).parents[2] / "docs/images/accuracy-speed.svg"

_ACCURACY, _SPEED = "STS-B test", "pairs per CPU second"
_FAST, _FUSED, _STATIC = "stsnn default", "stsnn with_encoder(MiniLM)", "model2vec"
_ENCODERS = {"MiniLM": MINILM, "mpnet": "sentence-transformers/all-mpnet-base-v2"}


def measure(arguments: Arguments) -> Rows:
    systems = [_FAST, _STATIC, _FUSED, *_ENCODERS]
    rows = {system: in_own_process(_run, system, arguments) for system in systems}
    _draw(rows)
    ours = rows[_FAST]["pairs/s"]
    return {
        name: row | {"default's ratio to it": ours / row["pairs/s"]} for name, row in rows.items()
    }


def _run(system: str, arguments: Arguments) -> dict[str, float]:
    """A transformer is timed on the test set itself, which is too small to time the others."""
    from scipy.stats import spearmanr

    predict, pairs = _loaded(system, arguments), stsb_pairs(arguments.data, "test")
    predict(next(fresh_pairs(arguments.data, 8)))
    scores, costs = with_costs(lambda: predict(pairs))
    count, runs = len(pairs), [costs]
    if system in (_FAST, _STATIC):
        count, supply = arguments.pairs, fresh_pairs(arguments.data, arguments.pairs)
        calls = (functools.partial(predict, next(supply)) for _ in range(arguments.runs + 2))
        runs = [with_costs(call)[1] for call in calls][1:]
    labels = [float(row[4]) for row in stsb_rows(arguments.data, "test")]
    return {
        _ACCURACY: 100 * spearmanr(scores, labels)[0],
        "pairs/s": count / statistics.median(run["seconds"] for run in runs),
        _SPEED: count / statistics.median(run["CPU seconds"] for run in runs),
    }


def _loaded(system: str, arguments: Arguments) -> Predict:
    if system in (_FAST, _FUSED):
        import stsnn

        scorer = stsnn.load(arguments.models[0], "cpu")
        return (scorer if system == _FAST else scorer.with_encoder(MINILM)).predict
    if system == _STATIC:
        from model2vec.distill import distill_from_model
        from transformers import AutoModel, AutoTokenizer

        teacher = AutoModel.from_pretrained(MINILM), AutoTokenizer.from_pretrained(MINILM)
        return functools.partial(cosines, distill_from_model(*teacher, device="cpu").encode)
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(_ENCODERS[system], device="cpu")
    return functools.partial(cosines, functools.partial(model.encode, batch_size=64))


def _draw(rows: Rows) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    # Text stays text, and ids are fixed, so the file is small and changes only with the figures.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "stsnn"}):
        figure = Figure(figsize=(6.4, 3.6), layout="constrained")
        axes = figure.subplots()
        for system, row in rows.items():
            point, colour = (row[_SPEED], row[_ACCURACY]), "C0" if "stsnn" in system else "0.35"
            axes.plot(*point, "o", color=colour)
            shift, side = ((-7, 0), "right") if system in (_FAST, _STATIC) else ((7, 0), "left")
            axes.annotate(
                system, point, shift, textcoords="offset points", ha=side, va="center", color=colour
            )
        axes.set(xscale="log", xlabel="Pairs per CPU second", ylabel="STS-B test, Spearman x 100")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.minorticks_off()
        axes.margins(0.08)
        axes.spines[["top", "right"]].set_visible(False)
        figure.savefig(PICTURE, metadata={"Date": None, "Creator": None})
