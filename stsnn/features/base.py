"""What every feature reads, and what it declares.

The pair axis is last in every batched tensor. Sentences are short and batches are long, so
operations then run over contiguous pairs, which vectorises on a CPU and coalesces on a GPU.
"""

from collections.abc import Mapping
from typing import NamedTuple

from torch import Tensor, nn

from stsnn.features import smooth
from stsnn.spelling.tokens import Tokens
from stsnn.tables.base import Entries, Table
from stsnn.tables.quantities import Quantities


class Side(NamedTuple):
    """The left or the right texts of a batch."""

    texts: Tensor  # (pairs,): their positions in the analysis
    ids: Tensor  # (words, pairs) int32: lexicon ids, 0 for padding
    mask: Tensor  # (words, pairs): a word, not padding
    word_starts: Tensor  # (pairs,): where the text starts among all words
    lengths: Tensor  # (pairs,): words in the text
    is_own: Tensor  # (words, pairs): a word that the other text does not have
    character_starts: Tensor  # (pairs,): where the text starts in `PairBatch.characters`
    character_lengths: Tensor  # (pairs,)
    tokens: Tokens | None  # for a model that sees through spelling
    vectors: dict[str, Tensor]  # by table, (pairs, dimensions): the texts' sentence vectors


class PairBatch(NamedTuple):
    """Pairs of texts, with the work that features share done once."""

    left: Side
    right: Side
    characters: Tensor  # (characters,): the folded code points of all words
    same: Tensor  # (left words, right words, pairs): the two words are the same
    in_reach: Tensor | None  # like `same`: the two words are near enough to match; None if all are
    entries: dict[str, Entries]  # by table
    quantities: dict[str, Quantities]  # by table of cues: the numbers of all texts
    # By "table.measure", (left words, right words, pairs): in [0, 1], and 0 for padding
    similarities: dict[str, Tensor]
    best_matches: dict[str, tuple[Tensor, Tensor]]  # filled as asked for, by `best_matches`
    temperature: float  # 0 for the exact forms, which scoring uses; see `smooth`


class Evidence(NamedTuple):
    """The words behind a contrast."""

    kind: str
    left: Tensor  # (left words, pairs) bool
    right: Tensor  # (right words, pairs) bool


class Feature(nn.Module):
    """Maps a `PairBatch` to (pairs, len(names)) floats that do not depend on which side is left.

    `reads` is "characters", or what `table` must provide. Only what is read is computed.
    """

    reads_sentence_vectors = False  # of its table, in `Side.vectors`
    reads_entries = True  # of its tables, in `PairBatch.entries`
    reads_quantities = False  # of its table, in `PairBatch.quantities`
    reads_tokens = False  # `Side.tokens`, which needs `spelling` in the config
    serves_search = False  # the cosine of its sentence vectors picks good candidates
    has_references = False  # it stores the sentence vectors of reference texts, as `references`

    def __init__(
        self,
        names: list[str],
        *,
        table: str = "",
        reads: str = "",
        bounds: tuple[float, float] = (0.0, 1.0),
    ) -> None:
        super().__init__()
        self.names = [f"{table}.{name}" if table else name for name in names]
        self.table = table
        self.reads = reads
        self.bounds = bounds

    def needs(self) -> list[tuple[str, str]]:
        """Each table that it reads, and what that must provide."""
        return [(self.table, self.reads)] if self.table else []

    def matrices(self) -> list[str]:
        """The keys of `PairBatch.similarities` that it reads."""
        return []

    def bind(self, tables: Mapping[str, Table]) -> None:
        """Take note of what its tables declare."""

    def evidence(self, batch: PairBatch) -> Evidence | None:
        """What explanations show as a contrast, if it finds any."""
        return None

    def search_keys(self, side: Side, batch: PairBatch) -> Tensor | None:
        """(pairs,) int64 blocking keys: two texts with different keys show this contrast.

        It is None if the feature cannot tell that from one text alone.
        """
        return None


class MatrixFeature(Feature):
    """A feature of the word similarities that one of a table's measures gives."""

    def __init__(self, names: list[str], table: str, measure: str) -> None:
        named = names if measure == "similarity" else [f"{measure}.{name}" for name in names]
        super().__init__(named, table=table, reads=measure)
        self.matrix = f"{table}.{measure}"
        self.same_word_scores_1 = False

    def matrices(self) -> list[str]:
        return [self.matrix]

    def bind(self, tables: Mapping[str, Table]) -> None:
        self.same_word_scores_1 = tables[self.table].sets_same_word_to_1(self.reads)


def best_matches(batch: PairBatch, matrix: str) -> tuple[Tensor, Tensor]:
    """For each side, each word's similarity to its closest word in the other: (words, pairs)."""
    if matrix not in batch.best_matches:
        similarity = batch.similarities[matrix]
        batch.best_matches[matrix] = (
            smooth.maximum(similarity, batch.right.mask, 1, batch.temperature),
            smooth.maximum(similarity, batch.left.mask.unsqueeze(1), 0, batch.temperature),
        )
    return batch.best_matches[matrix]


def by_id(values: Tensor, ids: Tensor) -> Tensor:
    """`values[ids]`, by a quicker kernel."""
    return values.index_select(0, ids.flatten()).view_as(ids)


def mean_of_both(
    left_total: Tensor, left_size: Tensor, right_total: Tensor, right_size: Tensor
) -> Tensor:
    """The mean of the two sides' rates. A side with nothing to count has rate 0."""
    return (rate(left_total, left_size) + rate(right_total, right_size)) / 2


def rate(total: Tensor, size: Tensor) -> Tensor:
    """In float32: a quotient of integers would take the caller's default dtype."""
    return total / size.clamp(min=1).float()


def orders(max_order: int) -> range:
    """The n-gram orders from 1 to a config's `max_order`."""
    if max_order < 1:
        raise ValueError(f"max_order must be 1 or more, not {max_order}")
    return range(1, max_order + 1)
