"""The longest common substring of characters."""

import torch
from torch import Tensor

from stsnn.features.characters import CharacterFeature


class CharacterSubstring(CharacterFeature):
    """The longest unbroken run of characters that both texts have."""

    def __init__(self) -> None:
        super().__init__("character_substring")

    def common_length(self, left: Tensor, right: Tensor) -> Tensor:
        right = right.masked_fill(right == 0, -1)  # padding matches nothing
        # (right characters + 1, pairs): the common run that ends here and at this left character
        runs = torch.zeros(
            [right.size(0) + 1, right.size(1)], dtype=torch.int16, device=left.device
        )
        longest = runs.clone()
        for character in left.unbind(0):
            runs[1:].copy_((runs[:-1] + 1) * (right == character))
            longest = torch.maximum(longest, runs)
        return longest.amax(0)
