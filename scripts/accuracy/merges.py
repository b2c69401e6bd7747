"""What deduplication merges, and how far equivalence can be read as a probability."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import stsnn
from stsnn.builders.corpora.held_out import tab_separated
from stsnn.builders.corpora.sources import RatedPair

THRESHOLD = 4.5  # `deduplicate`'s default
PROMPT = (
    "You are a helpful assistant for an online bank. Read the following message from one of our "
    "customers with care, and then write a short, polite and accurate answer to"
)
_BANDS = {"under 3": (0, 3), "3 to 4": (3, 4), "4 to 4.75": (4, 4.75), "4.75 or more": (4.75, 6)}


def report_decisive(scorer: stsnn.Scorer, path: Path) -> None:
    rows = tab_separated(path)[1:]
    for meaning in ("different", "same"):
        pairs = [row[1:3] for row in rows if row[3] == meaning]
        merged = [pair for pair in pairs if scorer.deduplicate(pair).removed]
        print(f"{path.name}: merged {len(merged)} of {len(pairs)} {meaning} pairs")
        for pair in merged if meaning == "different" else [p for p in pairs if p not in merged]:
            print(f"    wrong: {' | '.join(pair)}")


def report_prompted(scorer: stsnn.Scorer, path: Path) -> None:
    """One question for each key, so no row is a duplicate."""
    if not path.exists():
        print(f"{path.name}: absent")
        return
    questions = {key: text for text, key in reversed(tab_separated(path)[1:])}.values()
    lost = scorer.deduplicate([f"{PROMPT}: {text}" for text in questions]).removed
    words = len(PROMPT.split())
    print(f"Banking77 behind a {words}-word prompt: lost {len(lost)} of {len(questions)} rows")


def report_trade_off(scorer: stsnn.Scorer, dev: Sequence[RatedPair], decisive: Path) -> None:
    ratings, rows = np.array([row[2] for row in dev]), tab_separated(decisive)[1:]
    is_same = np.array([row[3] == "same" for row in rows])
    rated, cases = (
        _merge_limits(scorer, [r[:2] for r in dev]),
        _merge_limits(scorer, [r[1:3] for r in rows]),
    )
    bands = [rated[(ratings >= low) & (ratings < high)] for low, high in _BANDS.values()]
    names = [f"rated {name} ({len(band)})" for name, band in zip(_BANDS, bands, strict=True)]
    names += [f"`different` ({(~is_same).sum()})", f"`same` ({is_same.sum()})"]
    print(f"\nMerged at the threshold {THRESHOLD}: STS-B dev by rating, then {decisive.name}\n")
    print(f"| `min_equivalence` | {' | '.join(names)} |\n{'|---' * (len(names) + 1)}|")
    for least in (0, 0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9):
        cells = [f"{(band >= least).mean():.1%}" for band in bands]
        cells += [str((cases[chosen] >= least).sum()) for chosen in (~is_same, is_same)]
        print(f"| {least} | {' | '.join(cells)} |")


def _merge_limits(scorer: stsnn.Scorer, pairs: Sequence[Sequence[str]]) -> NDArray[np.float32]:
    """The highest `min_equivalence` at which each pair is merged, or -1."""
    return np.where(scorer.predict(pairs) >= THRESHOLD, scorer.equivalence(pairs), -1)


def report_calibration(scorer: stsnn.Scorer, dev: Sequence[RatedPair]) -> None:
    found, ratings = scorer.equivalence([row[:2] for row in dev]), np.array([r[2] for r in dev])
    print("\n| Equivalence | STS-B dev pairs | Mean | Rated 4 or more | Rated 4.5 or more |")
    print("|---|---|---|---|---|")
    for at, (low, high) in enumerate(itertools.pairwise(edges := (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1))):
        if (chosen := np.digitize(found, edges[1:-1]) == at).any():
            shares = " | ".join(f"{(ratings[chosen] >= least).mean():.0%}" for least in (4, 4.5))
            print(f"| {low} to {high} | {chosen.sum()} | {found[chosen].mean():.2f} | {shares} |")
