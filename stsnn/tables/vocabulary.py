"""The words that a table knows."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from stsnn.text import ragged
from stsnn.text.hashing import hash_words


def pack_spellings(words: Sequence[str]) -> Tensor:
    """Folded words as a vocabulary stores them: UTF-8, a line each."""
    return torch.frombuffer(bytearray("\n".join(words).encode()), dtype=torch.uint8)


class Vocabulary(nn.Module):
    """Finds words by hash. Spellings are what is stored, so a saved table outlives the hash."""

    spellings: Tensor  # (bytes,) uint8
    sorted_hashes: Tensor  # (words,)
    rows: Tensor  # (words,): the row of each sorted hash

    def __init__(self, spellings: Tensor) -> None:
        super().__init__()
        self.register_buffer("spellings", spellings)
        words = self.words()
        code_points = np.frombuffer("".join(words).encode("utf-32-le"), dtype="<i4")
        offsets = ragged.offsets_of(torch.tensor([len(word) for word in words]))
        sorted_hashes, rows = hash_words(torch.tensor(code_points), offsets).sort()
        self.register_buffer("sorted_hashes", sorted_hashes, persistent=False)
        self.register_buffer("rows", rows, persistent=False)

    def words(self) -> list[str]:
        return self.spellings.cpu().numpy().tobytes().decode().split("\n")

    def forward(self, hashes: Tensor) -> Tensor:
        """Each hash's row, or -1 for an unknown word."""
        places = torch.searchsorted(self.sorted_hashes, hashes).clamp(max=self.rows.size(0) - 1)
        return self.rows[places].masked_fill(self.sorted_hashes[places] != hashes, -1)
