"""The interface of a head: its input, and the linear layers that ridge can fit."""

from collections.abc import Sequence
from typing import NamedTuple

from torch import Tensor, nn

from stsnn.stored import Trainable


class HeadInput(NamedTuple):
    features: Tensor  # (pairs, features)
    lengths: Tensor  # (pairs,): the mean of the two texts' numbers of words
    domains: Tensor  # (pairs,): a position in the head's `domains`, or -1 for its fallback
    temperature: float = 0.0


class LinearPart(NamedTuple):
    """A linear last layer, and the rows that it learns from."""

    layer: nn.Module  # has `weight`, (inputs,), and `bias`
    inputs: Tensor  # (pairs, inputs)
    learns: Tensor  # (pairs,)


class Head(nn.Module):
    """Maps a `HeadInput` to unclamped scores: (pairs,)."""

    def __init__(self) -> None:
        super().__init__()
        self.domains: list[str] = []

    def by_domain(self) -> "dict[str | None, Head]":
        """The head that scores each domain. None is for pairs that are given none."""
        return {None: self}

    def trainable(self) -> Trainable:
        raise NotImplementedError

    def linear_parts(self, inputs: HeadInput) -> list[LinearPart]:
        """The same layers in the same order, whatever the inputs."""
        raise NotImplementedError

    def terms(self, inputs: HeadInput) -> tuple[Tensor, Tensor]:
        """The score when all features are 0, (pairs,), and what adds to it: (pairs, terms)."""
        raise NotImplementedError

    def term_names(self, feature_names: Sequence[str]) -> list[str]:
        return list(feature_names)
