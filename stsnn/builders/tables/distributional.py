"""KLUE's distributional models: weight a matrix, reduce it, rank neighbours, fit the composite."""

import array
import gzip
import math
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from stsnn.annotate.tags import SUFFIXES
from stsnn.builders.regression import solve_ridge
from stsnn.builders.tables.counting import Counts
from stsnn.builders.tables.word_similarity import unit_rows
from stsnn.errors import InputError
from stsnn.files.reading import read_labelled
from stsnn.files.source import ReadOptions
from stsnn.stored import pack_spellings
from stsnn.tables import quantising
from stsnn.tables.distributional import Distributional
from stsnn.text.lexicon import index_words
from stsnn.text.strings import as_words, words_of
from stsnn.text.tokenizer import Tokenizer

WEIGHTINGS = ("log-likelihood", "ppmi")
_ANCHORS = 32
_LEAST_GAP = 0.004  # between anchors' angles, so that rounding cannot move a rank far
_MEMORY_SUFFIXES = {"n": SUFFIXES["NOUN"], "v": SUFFIXES["VERB"], "j": SUFFIXES["ADJ"]}


def weighted_counts(
    counts: Counts, weighting: str, targets: int, contexts: int
) -> tuple[list[str], Any]:
    """The commonest content words, and their associations with the commonest content words.

    Both weightings are sparse: a pair seen no more often than chance predicts scores 0.
    """
    content = [
        row for row, word in enumerate(counts.words) if word.endswith(tuple(SUFFIXES.values()))
    ]
    totals = counts.together.sum(axis=1).astype(np.float64)
    rows, columns = np.array(content[:targets], int), np.array(content[:contexts], int)
    cells = sparse.coo_array(counts.together[rows][:, columns])
    observed = cells.data
    expected = totals[rows[cells.row]] * totals[columns[cells.col]] / totals.sum()
    scores = np.log(observed / expected)
    if weighting == "log-likelihood":
        scores = np.sqrt(np.maximum(2 * (observed * scores - (observed - expected)), 0))
    scores = np.where(observed > expected, scores, 0).astype(np.float32)
    matrix = sparse.csr_array((scores, (cells.row, cells.col)), shape=cells.shape)
    matrix.eliminate_zeros()
    return [counts.words[row] for row in rows], matrix


def read_distributional_memory(path: Path, tokenizer: Tokenizer) -> tuple[list[str], Any]:
    """The word-by-word matrix of lines like `dog-n  sbj_intr  bark-v  41.2`, summed over links."""
    numbers: dict[str, int] = {}
    rows, columns, scores = array.array("i"), array.array("i"), array.array("f")
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        for number, line in enumerate(tqdm(file, desc="reading", unit=" lines", disable=None), 1):
            if line.strip():
                try:
                    first, _, second, score = line.decode("utf-8-sig").split()
                    scores.append(float(score))
                except ValueError as error:
                    raise InputError(
                        f"{path}, line {number}: expected word, link, word, score"
                    ) from error
                rows.append(numbers.setdefault(first, len(numbers)))
                columns.append(numbers.setdefault(second, len(numbers)))
    matrix = sparse.csr_array((scores, (rows, columns)), shape=(len(numbers), len(numbers)))

    kept: dict[str, int] = {}
    lemmas = words_of([name[:-2] for name in numbers], tokenizer)
    for (name, row), words in zip(numbers.items(), lemmas, strict=True):
        if len(words) == 1 and name[-2:] in ("-n", "-v", "-j"):
            kept.setdefault(words[0] + _MEMORY_SUFFIXES[name[-1]], row)
    return list(kept), matrix[np.array(list(kept.values()), int)]


def reduce_to_table(words: list[str], matrix: Any, dimensions: int) -> Distributional:
    """A table whose composite similarity is not fitted yet."""
    from sklearn.utils.extmath import randomized_svd

    used = np.flatnonzero(np.diff(matrix.indptr))
    if len(used) < 3:
        raise InputError(f"the input is too small: only {len(used)} content words have contexts")
    left, sizes, _ = randomized_svd(
        unit_rows(matrix[used]), min(dimensions, len(used), matrix.shape[1]), random_state=0
    )
    # Not scaled by the singular values, whose first few would drown the rest in a small corpus.
    stored = quantising.quantise(torch.from_numpy(left[:, sizes > 1e-5 * sizes[0]]).float())[0]
    ranks = torch.logspace(0, math.log10(len(used)), _ANCHORS).round().unique()
    return Distributional(
        spellings=pack_spellings([words[row] for row in used]),
        vectors=stored,
        log_ranks=ranks.log(),
        rank_angles=_angles_at(ranks.long(), functional.normalize(quantising.unpack(stored))),
        composite=torch.zeros(6),
    )


def fit_composite(
    table: Distributional, path: Path, tokenizer: Tokenizer, alpha: float = 0.01
) -> dict[str, Any]:
    """Regress word pairs' ratings, from 0 to 10 as in WordSim-353, on the five distances."""
    pairs, labels, _ = read_labelled(path, ReadOptions(label_range=(0, 10)))
    known = set(table.vocabulary.words())

    def tagged(words: tuple[str, ...]) -> str:
        """As a noun if the table has it so, else as whatever it has."""
        candidates = (" ".join(words) + suffix for suffix in SUFFIXES.values())
        return next((word for word in candidates if word in known), "?")

    sides = [
        map(tagged, words_of(side.to_pylist(), tokenizer)) for side in (pairs.left, pairs.right)
    ]
    lexicon, ids = index_words(as_words([word for side in sides for word in side]))
    entries = table(lexicon)
    is_covered = (entries.rows[ids] >= 0).view(2, -1).all(0)
    if is_covered.sum() < 10:
        raise InputError(f"{path}: only {is_covered.sum()} pairs are in the table; 10 are needed")

    # Both orders of each pair, so that forward and backward rank weigh the same.
    left, right = ids.view(2, -1)[:, is_covered]
    distances = table.distances(
        entries, torch.cat([left, right])[None], torch.cat([right, left])[None]
    )
    features = torch.stack([distance.flatten() for distance in distances], 1)
    targets = torch.from_numpy(labels / 10)[is_covered].repeat(2)
    weight, bias = solve_ridge(features, targets, alpha)  # the four ranks are collinear
    weight[1:3] = weight[1:3].mean()
    table.composite.copy_(torch.cat([weight, bias[None]]))
    fitted = float(np.corrcoef(features.double() @ weight, targets)[0, 1])
    return {"rated_pairs": int(is_covered.sum()), "composite_pearson": round(fitted, 3)}


def _angles_at(ranks: Tensor, vectors: Tensor) -> Tensor:
    """(words, ranks) float16: the angle from each word to its neighbour of that rank."""
    blocks = tqdm(vectors.split(512), desc="ranking neighbours", disable=None)
    cosines = torch.cat(
        [torch.from_numpy(np.sort((block @ vectors.T).numpy()))[:, -ranks] for block in blocks]
    )
    angles = cosines.clamp(-1, 1).acos()
    angles[:, 0] = 0
    gaps = _LEAST_GAP * torch.arange(len(ranks))
    return ((angles - gaps).cummax(1).values + gaps).half()
