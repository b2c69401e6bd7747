"""What deduplication merges, and how far equivalence can be read as a probability."""

import itertools

import numpy as np
from numpy.typing import NDArray

import stsnn

from .data import Labelled, Pairs, SearchSet, cases

THRESHOLD = 4.5  # `deduplicate`'s default
PROMPT = (
    "You are a helpful assistant for an online bank. Read the following message from one of our "
    "customers with care, and then write a short, polite and accurate answer to"
)
_BANDS = {"under 3": (0, 3), "3 to 4": (3, 4), "4 to 4.75": (4, 4.75), "4.75 or more": (4.75, 6)}


def merged(scorer: stsnn.Scorer, pairs: Pairs) -> Pairs:
    return [pair for pair in pairs if scorer.deduplicate(list(pair)).removed]


def report_cases(scorer: stsnn.Scorer, name: str) -> None:
    for meaning in ("different", "same"):
        pairs = cases(name, meaning)
        found = merged(scorer, pairs)
        print(f"{name}: merged {len(found)} of {len(pairs)} {meaning} pairs")
        for pair in found if meaning == "different" else [p for p in pairs if p not in found]:
            print(f"    wrong: {' | '.join(pair)}")


def report_prompted(scorer: stsnn.Scorer, banking: SearchSet) -> None:
    """One question for each key, so no row is a duplicate."""
    questions = dict(zip(banking.keys[::-1], banking.texts[::-1], strict=True)).values()
    lost = scorer.deduplicate([f"{PROMPT}: {text}" for text in questions]).removed
    words = len(PROMPT.split())
    print(f"Banking77 behind a {words}-word prompt: lost {len(lost)} of {len(questions)} rows")


def report_trade_off(scorer: stsnn.Scorer, rated: Labelled, decisive: str) -> None:
    bands = [_merge_limits(scorer, rated.between(*band)) for band in _BANDS.values()]
    written = {
        f"`{meaning}`": _merge_limits(scorer, cases(decisive, meaning))
        for meaning in ("different", "same")
    }
    names = [f"rated {name} ({len(band)})" for name, band in zip(_BANDS, bands, strict=True)]
    names += [f"{name} ({len(limits)})" for name, limits in written.items()]
    print(f"\nMerged at the threshold {THRESHOLD}: STS-B dev by rating, then {decisive}\n")
    print(f"| `min_equivalence` | {' | '.join(names)} |\n{'|---' * (len(names) + 1)}|")
    for least in (0, 0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9):
        cells = [f"{(band >= least).mean():.1%}" for band in bands]
        cells += [str((limits >= least).sum()) for limits in written.values()]
        print(f"| {least} | {' | '.join(cells)} |")


def _merge_limits(scorer: stsnn.Scorer, pairs: Pairs) -> NDArray[np.float32]:
    """The highest `min_equivalence` at which each pair is merged, or -1."""
    return np.where(scorer.predict(pairs) >= THRESHOLD, scorer.equivalence(pairs), -1)


def report_calibration(scorer: stsnn.Scorer, rated: Labelled) -> None:
    found, ratings = scorer.equivalence(rated.pairs), rated.labels
    print("\n| Equivalence | STS-B dev pairs | Mean | Rated 4 or more | Rated 4.5 or more |")
    print("|---|---|---|---|---|")
    for at, (low, high) in enumerate(itertools.pairwise(edges := (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1))):
        if (chosen := np.digitize(found, edges[1:-1]) == at).any():
            shares = " | ".join(f"{(ratings[chosen] >= least).mean():.0%}" for least in (4, 4.5))
            print(f"| {low} to {high} | {chosen.sum()} | {found[chosen].mean():.2f} | {shares} |")
