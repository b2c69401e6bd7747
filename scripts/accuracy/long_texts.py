"""Scores by length, of texts that are joined from rated sentences."""

import random

import numpy as np

import stsnn

from .data import Labelled

_PAIRS = 30  # at each length


def report(scorer: stsnn.Scorer, rated: Labelled) -> None:
    """A rewording joins the other sides of pairs rated 4 or more. Over-long texts are left out."""
    generator = random.Random(0)
    close = rated.between(4)
    print("\n| Sentences | Mean bytes | Mean score: unrelated | reworded |\n|---|---|---|---|")
    for size in (1, 2, 5, 10, 20, 35, 70, 110):
        unrelated, reworded = [], []
        for _ in range(_PAIRS):
            texts = [row[0] for row in generator.sample(rated.pairs, 2 * size)]
            unrelated.append([" ".join(texts[:size]), " ".join(texts[size:])])
            rows = generator.sample(close, size)
            reworded.append([" ".join(r[0] for r in rows), " ".join(r[1] for r in rows)])
        low, high = (np.nanmean(scorer.predict(x, skip_errors=True)) for x in (unrelated, reworded))
        length = np.mean([len(text.encode()) for pair in unrelated for text in pair])
        print(f"| {size} | {length:,.0f} | {low:.2f} | {high:.2f} |")
