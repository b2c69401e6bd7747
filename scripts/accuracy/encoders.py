"""A model, a sentence encoder and the two fused, on the development sets; or on the test sets."""

import argparse
import functools
from pathlib import Path
from statistics import fmean

import numpy as np
from sklearn.metrics import roc_auc_score

import stsnn
from stsnn.builders.corpora.held_out import TRANSFER_SUITE
from stsnn.runtime.encoders import Encoder

from . import dev, matching
from .cached_encoder import CachedEncoder
from .data import SEARCH_SETS, STSB_DEV, STSB_TEST, Data, cases, contrasts
from .merges import merged
from .peers import MINILM, System, by_cosine


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--encoder", default=MINILM, help="a sentence-transformers name or folder")
    parser.add_argument("--precision", choices=["float32", "bfloat16"], default="float32")
    parser.add_argument("--cache", type=Path, default=Path("build/vectors"), metavar="FOLDER")
    parser.add_argument("--test", action="store_true", help="the test sets: never to choose by")


def measure(data: Data, arguments: argparse.Namespace) -> None:
    cached = CachedEncoder(
        arguments.encoder, arguments.cache, arguments.precision, arguments.device
    )
    own = stsnn.load(arguments.model, arguments.device)
    try:
        fused = own.with_encoder(cached)
        systems = [_system(own), by_cosine(Encoder(cached).encode), _system(fused)]
        columns = [(_test if arguments.test else _development)(*each, data) for each in systems]
        if not arguments.test:
            columns[0] |= _decisions(own, data)
            columns[2] |= _decisions(fused, data)
    finally:
        cached.save()
    print(f"| | {arguments.model} | {Path(arguments.encoder).name} | Fused |\n|---|---|---|---|")
    for name in columns[0]:
        figures = (column.get(name, "") for column in columns)
        cells = (f"{x:.1f}" if isinstance(x, float) else str(x) for x in figures)
        print(f"| {name} | {' | '.join(cells)} |")


def _system(scorer: stsnn.Scorer) -> System:
    return scorer.predict, functools.partial(matching.by_index, scorer)


def _test(predict: dev.Predict, _: matching.FirstHits, data: Data) -> dict[str, float]:
    first, *others = (dev.spearman(predict, data.rated(x)) for x in (STSB_TEST, *TRANSFER_SUITE))
    return {"STS-B test": first, "Transfer suite": fmean(others)}


def _development(predict: dev.Predict, first: matching.FirstHits, data: Data) -> dict[str, float]:
    rated = {title: dev.spearman(predict, data.rated(x)) for title, x in dev.RATED_SETS.items()}
    is_right = dev.contrasts_right(predict, contrasts("contrasts.tsv"))
    return {
        **rated,
        "Mean of those three": fmean(rated.values()),
        **{f"{k}, top-1": matching.top_1(first, data.search(x)) for k, x in SEARCH_SETS.items()},
        f"`contrasts.tsv`, of {len(is_right)}": int(is_right.sum()),
    }


def _decisions(scorer: stsnn.Scorer, data: Data) -> dict[str, float]:
    rated, asked = data.rated(STSB_DEV), data.search("curekart", with_unanswered=True)
    sets = {
        "Merged: STS-B dev, rated 4.75 or more": rated.between(4.75),
        "Wrong merges: STS-B dev, rated under 4": rated.between(0, 4),
        "Wrong merges: `decisive.tsv`": cases("decisive.tsv", "different"),
    }
    hits = [own[0] for own in scorer.index(asked.texts).search(asked.queries, 1)]
    is_right = np.array([asked.keys[hit["corpus_id"]] for hit in hits]) == asked.query_keys
    auc = roc_auc_score(is_right, [hit["probability"] for hit in hits])
    return {
        **{
            f"{name}, of {len(pairs):,}": len(merged(scorer, pairs)) for name, pairs in sets.items()
        },
        "curekart, AUC of `probability`": 100 * float(auc),
    }
