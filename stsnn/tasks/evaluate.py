"""Agreement of a model's scores with gold scores."""

import dataclasses
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from stsnn.io.files.reading import labelled_blocks, open_source
from stsnn.io.files.source import ReadOptions
from stsnn.model.similarity import SimilarityModel
from stsnn.tasks.score_file import ScoreOptions, block_scorer, progress_bar

Values = NDArray[np.float64]


@dataclasses.dataclass(frozen=True)
class Agreement:
    """A correlation is NaN where the scores or the labels are all equal."""

    pairs: int
    left_out: int  # rows with no gold score or no texts, and skipped rows
    pearson: float
    spearman: float
    rmse: float


def measure(scores: Values, labels: Values) -> Agreement:
    """Agreement over the rows where neither is NaN."""
    kept = ~(np.isnan(scores) | np.isnan(labels))
    scores, labels = scores[kept], labels[kept]
    return Agreement(
        pairs=len(scores),
        left_out=len(kept) - len(scores),
        pearson=_pearson(scores, labels),
        spearman=_pearson(_ranks(scores), _ranks(labels)),
        rmse=float(np.sqrt(np.mean((scores - labels) ** 2))),
    )


def weighted_mean(results: Sequence[Agreement]) -> Agreement:
    """Each figure averaged over files by their number of pairs, as SemEval does."""
    sizes = [result.pairs for result in results]
    figures = [(result.pearson, result.spearman, result.rmse) for result in results]
    left_out = sum(result.left_out for result in results)
    return Agreement(sum(sizes), left_out, *np.average(figures, axis=0, weights=sizes).tolist())


def evaluate_file(
    model: SimilarityModel, path: Path, reading: ReadOptions, options: ScoreOptions
) -> Agreement:
    with open_source(path, reading) as source:
        score, blocks = block_scorer(model, options), []
        with progress_bar(source) as progress:
            for pairs, labels in labelled_blocks(source, options.skip_errors):
                blocks.append(np.stack([score(pairs), labels]))
                progress.update(len(pairs))
        scores_and_labels = np.concatenate(blocks, axis=1)
        if np.isnan(scores_and_labels).any(axis=0).all():
            raise source.error("no row has two texts and a gold score")
    return measure(*scores_and_labels)


def _pearson(first: Values, second: Values) -> float:
    if np.ptp(first) == 0 or np.ptp(second) == 0:
        return math.nan
    return float(np.corrcoef(first, second)[0, 1])


def _ranks(values: Values) -> Values:
    """Ranks from 1; equal values share the mean of theirs."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Values = np.cumsum(counts) - (counts - 1) / 2
    return ranks[inverse]
