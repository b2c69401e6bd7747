"""Scores by length, of texts that are joined from rated sentences."""

import random
from collections.abc import Sequence

import numpy as np

import stsnn
from stsnn.builders.corpora.sources import RatedPair

_PAIRS = 30  # at each length


def report(scorer: stsnn.Scorer, dev: Sequence[RatedPair]) -> None:
    """A rewording joins the other sides of pairs rated 4 or more. Over-long texts are left out."""
    generator = random.Random(0)
    close = [row for row in dev if row[2] >= 4]
    print("\n| Sentences | Mean bytes | Mean score: unrelated | reworded |\n|---|---|---|---|")
    for size in (1, 2, 5, 10, 20, 35, 70, 110):
        unrelated, reworded = [], []
        for _ in range(_PAIRS):
            texts = [row[0] for row in generator.sample(dev, 2 * size)]
            unrelated.append([" ".join(texts[:size]), " ".join(texts[size:])])
            rows = generator.sample(close, size)
            reworded.append([" ".join(r[0] for r in rows), " ".join(r[1] for r in rows)])
        low, high = (np.nanmean(scorer.predict(x, skip_errors=True)) for x in (unrelated, reworded))
        length = np.mean([len(text.encode()) for pair in unrelated for text in pair])
        print(f"| {size} | {length:,.0f} | {low:.2f} | {high:.2f} |")
