"""What the parts of a model declare: what is saved, and what fine-tuning may move."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

Trainable = dict[str, list[nn.Parameter]]  # by the names that `fit(train=...)` takes


class StoredModule(nn.Module):
    """A module that is nothing but tensors, and so can be saved without pickle."""

    def stored_tensors(self) -> dict[str, Tensor]:
        """The constructor's arguments."""
        return {name.split(".")[-1]: tensor for name, tensor in self.state_dict().items()}


def merge_trainable(parts: Iterable[Trainable]) -> Trainable:
    merged: Trainable = {}
    for part in parts:
        for name, parameters in part.items():
            merged.setdefault(name, []).extend(parameters)
    return merged


def pack_spellings(words: Sequence[str]) -> Tensor:
    """Words as a checkpoint stores them: UTF-8, a line each."""
    return torch.tensor(np.frombuffer("\n".join(words).encode(), np.uint8))


def unpack_spellings(spellings: Tensor) -> list[str]:
    return spellings.cpu().numpy().tobytes().decode().split("\n")
