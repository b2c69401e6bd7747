"""DeepPurple's word similarities (its section 2.1), from co-occurrence counts."""

from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from stsnn.builders.tables.counting import Counts
from stsnn.errors import InputError
from stsnn.stored import pack_spellings
from stsnn.tables.contexts import Contexts
from stsnn.tables.word_pairs import WordPairs

NETWORK_METRICS = {"maximum-sense": 30, "attributional": 300}  # with the neighbours that suit each


def pmi_matrix(counts: Counts, alpha: float, max_pairs: int) -> Any:
    """Equation 1, above the diagonal, scaled peak to peak into [0, 1]. `alpha` 1 is plain PMI.

    The `max_pairs` commonest pairs are kept and set the scale; among equals, those of commoner
    words.
    """
    total = counts.together.sum()
    shares = counts.together.sum(axis=1) / total
    pairs = sparse.triu(counts.together, k=1, format="coo")
    by_chance = shares[pairs.row] * shares[pairs.col]
    kept = np.argsort(-(pairs.data + by_chance), kind="stable")[:max_pairs]
    values = np.log(pairs.data[kept] / total) - (1 + alpha) / 2 * np.log(by_chance[kept])
    entries = (_peak_to_peak(values), (pairs.row[kept], pairs.col[kept]))
    return sparse.csr_array(entries, shape=counts.together.shape)


def context_sets(counts: Counts, contexts: int) -> Any:
    """(words, contexts) of 0 and 1: which of the commonest words were ever seen near each word."""
    return (counts.together[:, :contexts] > 0).astype(np.float32)


def unit_rows(matrix: Any) -> Any:
    sizes = np.sqrt(matrix.multiply(matrix).sum(axis=1))
    return sparse.csr_array(matrix.multiply(1 / np.maximum(sizes, 1e-12)[:, None]))


def context_table(counts: Counts, contexts: int) -> Contexts:
    sets = context_sets(counts, contexts).astype(bool)
    bits = np.packbits(sets.toarray(), axis=1, bitorder="little")
    return Contexts(pack_spellings(counts.words), torch.from_numpy(np.ascontiguousarray(bits)))


def network_matrix(base: Tensor, metric: str, neighbours: int, keep: int) -> Any:
    """Similarity through neighbourhoods, above the diagonal, scaled peak to peak into [0, 1].

    A word's neighbourhood is the `neighbours` other words most similar to it by `base`, which is
    (words, words). Seen from word i, word j scores, by maximum sense, its highest similarity to a
    neighbour of i; by attribution, the correlation of the two words' similarities to those
    neighbours. A pair has the higher of its two views. Each word's `keep` best partners are kept.
    """
    size = len(base)
    nearest = base.fill_diagonal_(-1).topk(min(neighbours, size - 1)).indices
    base.fill_diagonal_(1)
    own = base.gather(1, nearest)  # (words, neighbours)
    own = functional.normalize(own - own.mean(1, keepdim=True), eps=1e-6)
    seen = torch.empty_like(base)
    for others in tqdm(torch.arange(size).split(128), desc="neighbourhoods", disable=None):
        columns = base[:, others]  # narrow, to stay in cache while every neighbourhood reads it
        if metric == "maximum-sense":
            # A word's similarity to itself would give every neighbour the top score.
            columns[others, torch.arange(len(others))] = 0
            seen[:, others] = functional.embedding_bag(nearest, columns, mode="max")
        else:
            cross = functional.embedding_bag(nearest, columns, mode="sum", per_sample_weights=own)
            sums, squares = (
                functional.embedding_bag(nearest, part, mode="sum")
                for part in (columns, columns**2)
            )
            spread = (squares - sums**2 / nearest.size(1)).clamp(min=1e-6).sqrt()
            seen[:, others] = (cross / spread).clamp(-1, 1)
    best = torch.maximum(seen, seen.T).fill_diagonal_(-2).topk(min(keep, size - 1))
    first = np.repeat(np.arange(size), best.indices.size(1))
    entries = (
        _peak_to_peak(best.values.flatten().numpy()),
        (first, best.indices.flatten().numpy()),
    )
    matrix = sparse.csr_array(entries, shape=(size, size))
    return sparse.triu(matrix.maximum(matrix.T), k=1, format="csr")


def pair_table(words: list[str], matrix: Any) -> WordPairs:
    """A table of the part of `matrix` above its diagonal, in steps of 1 / 255."""
    levels = sparse.csr_array((matrix * 255).rint(), dtype=np.uint8)
    levels.eliminate_zeros()
    levels.sort_indices()
    arrays = (np.diff(levels.indptr), levels.indices, levels.data)
    return WordPairs(pack_spellings(words), *map(torch.from_numpy, arrays))


def _peak_to_peak(values: Any) -> Any:
    if len(values) == 0 or np.ptp(values) == 0:
        raise InputError("the corpus is too small: no two pairs of words differ in similarity")
    return (values - values.min()) / np.ptp(values)
