"""Texts as a model reads them, before any is compared with another."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from stsnn.text.words import Words, join_words, take_texts


class Analysis(NamedTuple):
    words: list[Words]  # for each of the model's views
    hashes: Tensor  # (texts,): equal for the same words in the same order
    lengths: Tensor  # (texts,): in words
    is_blank: Tensor  # (texts,)


def join(parts: Sequence[Analysis]) -> Analysis:
    words, *per_text = zip(*parts, strict=True)
    by_view = [join_words(group) for group in zip(*words, strict=True)]
    return Analysis(by_view, *(torch.cat(column) for column in per_text))


def take(analysis: Analysis, texts: Tensor) -> Analysis:
    by_view = [take_texts(words, texts) for words in analysis.words]
    return Analysis(by_view, *(column[texts] for column in analysis[1:]))
