"""Where a build finds its data and keeps its cache."""

import dataclasses
from pathlib import Path

import torch


@dataclasses.dataclass(frozen=True)
class BuildContext:
    data: Path  # the public data sets
    cache: Path  # for corpora, teachers and their vectors
    device: torch.device  # where teachers run
    corpus: Path | None = None  # a `CorpusFolder`
    cases: tuple[Path, ...] = ()  # further files whose texts are never trained on
