"""The model card's figures, on the dev sets and on the test sets."""

import argparse
from collections import Counter
from itertools import compress
from statistics import fmean

import stsnn
from stsnn.builders.corpora.held_out import TRANSFER_SUITE
from stsnn.evaluation import metrics

from . import dev, long_texts, matching, merges
from .data import STSB_DEV, STSB_TEST, Data, MissingDataError, contrasts


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dev-only", action="store_true", help="leave the test sets unmeasured")


def measure(data: Data, arguments: argparse.Namespace) -> None:
    scorer = stsnn.load(arguments.model, arguments.device)
    print(f"{arguments.model}, stsnn {stsnn.__version__}\n")
    print("| Set | Pairs | Pearson x 100 | Spearman x 100 | RMSE |\n|---|---|---|---|---|")
    results = {}
    test_sets = () if arguments.dev_only else (STSB_TEST, *TRANSFER_SUITE)
    for name in (STSB_DEV, *test_sets):
        pairs, labels = data.rated(name)
        result = results[name] = metrics.measure(scorer.predict(pairs), labels)
        correlations = f"{100 * result.pearson:.1f} | {100 * result.spearman:.1f}"
        print(f"| {name} | {result.pairs} | {correlations} | {result.rmse:.3f} |")
    if test_sets:
        transfer = fmean(results[name].spearman for name in TRANSFER_SUITE)
        print(f"| Transfer suite: the mean of the last eight | | | {100 * transfer:.1f} | |")
    print()

    for name in ("tuning_contrasts.tsv", *["contrasts.tsv"] * bool(test_sets)):
        rows = contrasts(name)
        right = Counter(compress(rows.kinds, dev.contrasts_right(scorer.predict, rows)))
        kinds = ", ".join(f"{kind} {right[kind]} of {n}" for kind, n in Counter(rows.kinds).items())
        print(f"{name}: right on {right.total()} of {len(rows.kinds)} ({kinds})")

    rated = data.rated(STSB_DEV)
    merges.report_cases(scorer, "decisive.tsv")
    merges.report_trade_off(scorer, rated, "decisive.tsv")
    merges.report_calibration(scorer, rated)
    long_texts.report(scorer, rated)
    try:  # fetch_data.py does not fetch these sets
        print(f"\nPAWS dev: AUC x 100 {dev.auc(scorer.predict, data.paws('dev')):.1f}")
        merges.report_prompted(scorer, data.search("banking77"))
        matching.report(scorer, data)
    except MissingDataError as error:
        print(f"\nthe rest is not measured: {error}")
