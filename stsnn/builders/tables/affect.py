"""DeepPurple's affect model (its equation 2): ratings from similarity to seed words."""

import collections
import dataclasses
import re
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from stsnn.builders.regression import solve_ridge
from stsnn.builders.tables.counting import Counts
from stsnn.builders.tables.word_similarity import context_sets, unit_rows
from stsnn.errors import InputError
from stsnn.files.columns import named_column, plain
from stsnn.files.gold import numbers_in
from stsnn.files.reading import open_source
from stsnn.files.source import InputFile, ReadOptions
from stsnn.stored import pack_spellings
from stsnn.tables.affect import Affect
from stsnn.text.strings import words_of
from stsnn.text.tokenizer import Tokenizer

# The usual names of the word's, the valence's and the arousal's column: Glasgow's, ANEW's, others'.
_USUAL_NAMES = (
    ("word", "words", "description"),
    ("valence", "valencemean", "valmn", "vmeansum"),
    ("arousal", "arousalmean", "aromn", "ameansum"),
)
_HELD_OUT_SHARE = 0.2
_RIDGE_ALPHA = 0.01


@dataclasses.dataclass(frozen=True)
class AffectFit:
    table: Affect
    rated_words: int
    held_out_correlations: tuple[float, float]  # Pearson, for valence and for arousal


def read_norms(
    path: Path, tokenizer: Tokenizer, columns: tuple[str, str, str] | None = None
) -> dict[str, tuple[float, float]]:
    """Each word's valence and arousal, from 1 to 9 in the file, scaled to [-1, 1].

    Senses such as `toast (bread)` are averaged into their word, and phrases are left out.
    """
    ratings = collections.defaultdict(list)
    with open_source(path, ReadOptions(header=True)) as source:
        for block in source.blocks(_norm_columns(source, columns)):
            names = [
                re.sub(r"\(.*\)", "", str(name or "")) for name in block.columns[0].to_pylist()
            ]
            values = np.column_stack([numbers_in(source, block, column) for column in (1, 2)])
            for words, row, place in zip(
                words_of(names, tokenizer), values, block.places, strict=True
            ):
                if ((row < 1) | (row > 9)).any():
                    raise source.error(f"ratings run from 1 to 9, not {row.tolist()}", place)
                if len(words) == 1 and not np.isnan(row).any():
                    ratings[words[0]].append((row - 5) / 4)
    return {word: tuple(np.mean(rows, axis=0).tolist()) for word, rows in ratings.items()}


def fit_affect(
    counts: Counts,
    norms: dict[str, tuple[float, float]],
    contexts: int,
    seeds: int,
    alpha: float = _RIDGE_ALPHA,
) -> AffectFit:
    """Rate every word of `counts`. A first fit, on four fifths of the norms, is only measured."""
    rated = torch.tensor([row for row, word in enumerate(counts.words) if word in norms])
    if len(rated) < 20:
        raise InputError(
            f"only {len(rated)} words of the norms are common in the corpus; 20 are needed"
        )
    ratings = torch.tensor([norms[counts.words[row]] for row in rated])
    vectors = unit_rows(context_sets(counts, contexts))

    def rate_all(rows: Tensor, values: Tensor) -> Tensor:
        # The seeds are the words with the most extreme ratings.
        extreme = (values - values.mean()).abs().argsort(descending=True, stable=True)[:seeds]
        cosines = torch.from_numpy(vectors @ vectors[rows[extreme].numpy()].T.toarray())
        terms = cosines * values[extreme]  # (words, seeds): v(w_i) d_ij
        weight, bias = solve_ridge(terms[rows], values, alpha)
        return (terms @ weight.to(terms.dtype) + bias).clamp(-1, 1).float()

    order = torch.randperm(len(rated), generator=torch.Generator().manual_seed(0))
    test, train = order.tensor_split([int(_HELD_OUT_SHARE * len(order))])
    valence, arousal = (
        float(np.corrcoef(rate_all(rated[train], values[train])[rated[test]], values[test])[0, 1])
        for values in ratings.T
    )
    predicted = torch.column_stack([rate_all(rated, values) for values in ratings.T])
    return AffectFit(
        Affect(pack_spellings(counts.words), predicted), len(rated), (valence, arousal)
    )


def _norm_columns(source: InputFile, columns: tuple[str, str, str] | None) -> list[int]:
    if columns:
        return [named_column(source, choice) for choice in columns]
    names = source.schema.names
    found = [
        [at for at, name in enumerate(names) if plain(name) in usual] for usual in _USUAL_NAMES
    ]
    if any(len(positions) != 1 for positions in found):
        listing = ", ".join(map(repr, names))
        raise source.error(f"choose with --columns WORD VALENCE AROUSAL; the columns are {listing}")
    return [positions[0] for positions in found]
