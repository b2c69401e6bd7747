"""A model's accuracy on the dev sets, which CI gates, and on the test sets, which it does not."""

import argparse
import os
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from accuracy import long_texts, matching, merges
from sklearn.metrics import roc_auc_score

import stsnn
from stsnn.builders.corpora.held_out import TRANSFER_SUITE, tab_separated
from stsnn.evaluation.metrics import Metrics, measure
from stsnn.files.reading import read_labelled
from stsnn.files.source import ReadOptions

CASES = Path(__file__).parents[1] / "tests/cases"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="default", help="a shipped model's name, or a folder")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--data", type=Path, default=os.environ.get("STSNN_DATA"))
    parser.add_argument("--dev-only", action="store_true", help="leave the test sets unmeasured")
    arguments = parser.parse_args()
    if arguments.data is None:
        parser.error("name the folder of public data with --data or STSNN_DATA")
    scorer = stsnn.load(arguments.model, arguments.device)

    print(f"{arguments.model}, stsnn {stsnn.__version__}\n")
    print("| Set | Pairs | Pearson x 100 | Spearman x 100 | RMSE |\n|---|---|---|---|---|")
    results = {}
    test_sets = () if arguments.dev_only else ("stsb/sts-test.csv", *TRANSFER_SUITE)
    for name in ("stsb/sts-dev.csv", *test_sets):
        result = results[name] = measure_file(scorer, arguments.data / name)
        correlations = f"{100 * result.pearson:.1f} | {100 * result.spearman:.1f}"
        print(f"| {name} | {result.pairs} | {correlations} | {result.rmse:.3f} |")
    if test_sets:
        transfer = fmean(results[name].spearman for name in TRANSFER_SUITE)
        print(f"| Transfer suite: the mean of the last eight | | | {100 * transfer:.1f} | |")
    print()

    paws = arguments.data / "paws/dev.tsv"
    print(f"paws/dev.tsv: {f'AUC {paws_auc(scorer, paws):.3f}' if paws.exists() else 'absent'}")
    for name in ("tuning_contrasts.tsv", *["contrasts.tsv"] * bool(test_sets)):
        by_kind = contrasts_right(scorer, CASES / name)
        rows = [is_right for kind in by_kind.values() for is_right in kind]
        kinds = ", ".join(f"{kind} {sum(own)} of {len(own)}" for kind, own in by_kind.items())
        print(f"{name}: right on {sum(rows)} of {len(rows)} ({kinds})")

    merges.report_decisive(scorer, CASES / "decisive.tsv")
    merges.report_prompted(scorer, arguments.data / "matching/banking77.corpus.tsv")
    dev = [(r[5], r[6], float(r[4])) for r in tab_separated(arguments.data / "stsb/sts-dev.csv")]
    merges.report_trade_off(scorer, dev, CASES / "decisive.tsv")
    merges.report_calibration(scorer, dev)
    long_texts.report(scorer, dev)
    matching.report(scorer, arguments.data / "matching")


def measure_file(scorer: stsnn.Scorer, path: Path) -> Metrics:
    pairs, labels, _ = read_labelled(path, ReadOptions())
    return measure(scorer.predict(pairs), labels)


def paws_auc(scorer: stsnn.Scorer, path: Path) -> float:
    rows = tab_separated(path)[1:]
    scores = scorer.predict([(left, right) for left, right, _ in rows])
    return float(roc_auc_score([int(label) for _, _, label in rows], scores))


def contrasts_right(scorer: stsnn.Scorer, path: Path) -> dict[str, list[bool]]:
    """By kind, for each row: the anchor scores higher with `closer` than with `farther`."""
    rows = tab_separated(path)[1:]
    closer, farther = (scorer.predict([(row[1], row[at]) for row in rows]) for at in (2, 3))
    by_kind = defaultdict(list)
    for row, is_right in zip(rows, (closer > farther).tolist(), strict=True):
        by_kind[row[0]].append(is_right)
    return by_kind


if __name__ == "__main__":
    main()
