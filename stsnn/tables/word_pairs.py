"""Similarities listed pair by pair, such as PMI."""

import torch
from torch import Tensor

from stsnn.tables.base import Entries, Table, plain_entries
from stsnn.tables.vocabulary import Vocabulary
from stsnn.text.lexicon import Lexicon


class WordPairs(Table):
    """A sparse symmetric matrix, stored by row above its diagonal. Pairs not listed score 0."""

    keys: Tensor  # (pairs + 1,): row * words + column, ascending, after a key that no pair has
    levels: Tensor  # (pairs + 1,) uint8: the similarity times 255

    def __init__(
        self, spellings: Tensor, row_sizes: Tensor, columns: Tensor, levels: Tensor
    ) -> None:
        super().__init__(["similarity"])
        self.vocabulary = Vocabulary(spellings)
        keys = torch.repeat_interleave(row_sizes.long()) * self.vocabulary.size + columns.long()
        self.register_buffer("keys", torch.cat([keys.new_full([1], -1), keys]))
        self.register_buffer("levels", torch.cat([levels.new_zeros(1), levels]))

    def stored_tensors(self) -> dict[str, Tensor]:
        keys, words = self.keys[1:].cpu(), self.vocabulary.size
        return {
            "spellings": self.vocabulary.spellings,
            "row_sizes": torch.bincount(keys // words, minlength=words).int(),
            "columns": (keys % words).to(torch.uint16 if words <= 2**16 else torch.int32),
            "levels": self.levels[1:],
        }

    def by_word(self) -> dict[str, dict[str, int]]:
        """Each word's listed partners, with their levels."""
        words = self.vocabulary.words()
        found: dict[str, dict[str, int]] = {}
        for key, level in zip(self.keys[1:].tolist(), self.levels[1:].tolist(), strict=True):
            first, second = (words[row] for row in divmod(key, len(words)))
            found.setdefault(first, {})[second] = level
            found.setdefault(second, {})[first] = level
        return found

    def forward(self, lexicon: Lexicon) -> Entries:
        return plain_entries(self.vocabulary(lexicon.hashes), lexicon, [])

    def similarities(
        self, entries: Entries, left_ids: Tensor, right_ids: Tensor
    ) -> dict[str, Tensor]:
        left, right = entries.rows[left_ids].unsqueeze(1), entries.rows[right_ids]
        # A row of -1 makes the key negative, so unknown words and padding need no search.
        keys = torch.minimum(left, right) * self.vocabulary.size + torch.maximum(left, right)
        cells = (keys.flatten() >= 0).nonzero().squeeze(1)
        found = listed_levels(self.keys, self.levels, keys.flatten()[cells])
        matrix = found.new_zeros(keys.numel()).index_copy_(0, cells, found)
        return {"similarity": matrix.view_as(keys)}


def listed_levels(keys: Tensor, levels: Tensor, wanted: Tensor) -> Tensor:
    """The value of each wanted key, from 0 to 1; 0 for a key that is not listed."""
    places = torch.searchsorted(keys, wanted, right=True) - 1
    return (levels[places] * (keys[places] == wanted)).float() / 255
