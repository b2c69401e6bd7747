"""The words that a table knows."""

import torch
from torch import Tensor, nn

from stsnn.stored import unpack_spellings
from stsnn.text.strings import as_words


class Vocabulary(nn.Module):
    """Finds words by hash. Spellings are what is stored, so a saved table outlives the hash."""

    spellings: Tensor  # (bytes,) uint8
    sorted_hashes: Tensor  # (words,)
    rows: Tensor  # (words,): the row of each sorted hash

    def __init__(self, spellings: Tensor) -> None:
        super().__init__()
        self.register_buffer("spellings", spellings)
        sorted_hashes, rows = as_words(self.words()).hashes.sort()
        self.register_buffer("sorted_hashes", sorted_hashes, persistent=False)
        self.register_buffer("rows", rows, persistent=False)
        self.size = len(rows)

    def words(self) -> list[str]:
        return unpack_spellings(self.spellings)

    def forward(self, hashes: Tensor) -> Tensor:
        """Each hash's row, or -1 for an unknown word."""
        places = torch.searchsorted(self.sorted_hashes, hashes).clamp(max=self.size - 1)
        return self.rows[places].masked_fill(self.sorted_hashes[places] != hashes, -1)
