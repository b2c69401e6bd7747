"""Sentences with their teachers' vectors, their neighbours and their edited copies."""

import dataclasses

import torch
from torch import Tensor

from stsnn.training.distillation.edits import nearest

_NEIGHBOURS = 16


@dataclasses.dataclass(frozen=True)
class EncodedTexts:
    sentences: list[str]  # those of each source in turn, then the edited copies
    sentence_vectors: list[Tensor]  # by teacher, (sentences, dimensions) float16
    spans: dict[str, range]  # each source's sentences
    neighbours: Tensor  # (sentences but the copies, neighbours): the closest of the same source
    originals: Tensor  # (edited copies,): the sentence that each was made from
    pairs: list[tuple[int, int, str]]  # the corpus' own, with their labels

    def partners(self) -> Tensor:
        """(sentences, neighbours): others like each. An edited copy has only its original."""
        originals = self.originals.unsqueeze(1).expand(-1, self.neighbours.size(1))
        return torch.cat([self.neighbours, originals])


def neighbours_in(vectors: Tensor, span: range) -> Tensor:
    """(span, neighbours): for each of these rows, the closest of the others."""
    own = vectors[span.start : span.stop]
    found = (
        nearest(own, own, _NEIGHBOURS) if len(span) > 1 else torch.zeros(1, 1, dtype=torch.int64)
    )
    return span.start + found[:, torch.arange(_NEIGHBOURS) % found.size(1)]
