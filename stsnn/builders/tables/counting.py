"""Counting words, and words near each other, in text files of any size."""

import collections
import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import sparse
from tqdm import tqdm

from stsnn.annotate.annotator import Annotation, Annotator
from stsnn.errors import InputError
from stsnn.model.view import WordChoice
from stsnn.stored import pack_spellings
from stsnn.tables.vocabulary import Vocabulary
from stsnn.text.lexicon import index_words
from stsnn.text.strings import spell, split_strings
from stsnn.text.tokenizer import Tokenizer
from stsnn.text.words import Words

_BLOCK_CHARACTERS = 2**21


@dataclasses.dataclass(frozen=True)
class Corpus:
    """UTF-8 files with a sentence or a paragraph a line, read as a feature would read them."""

    paths: Sequence[Path]
    tokenizer: Tokenizer
    annotator: Annotator | None = None
    choice: WordChoice = dataclasses.field(default_factory=WordChoice)

    def blocks(self, task: str) -> Iterator[Words]:
        for lines in self._line_blocks(task):
            text = split_strings(lines, self.tokenizer)
            if self.annotator is None or self.choice.is_plain:
                yield text.words
            else:
                annotation: Annotation = self.annotator(text, [self.choice.form])
                yield self.choice(annotation)[0]

    def _line_blocks(self, task: str) -> Iterator[list[str]]:
        for path in self.paths:
            if not path.is_file():
                raise InputError(f"corpus {path} is not a file; a corpus is read twice")
        total = sum(path.stat().st_size for path in self.paths)
        with tqdm(total=total, desc=task, unit="B", unit_scale=True, disable=None) as progress:
            for path in self.paths:
                try:
                    with path.open(encoding="utf-8-sig") as file:
                        while block := file.read(_BLOCK_CHARACTERS):
                            block += file.readline(
                                _BLOCK_CHARACTERS
                            )  # bounded, as one line may be all
                            progress.update(len(block.encode()))
                            yield block.split("\n")
                except UnicodeDecodeError as error:
                    raise InputError(f"corpus {path} is not UTF-8 text: {error.reason}") from error


@dataclasses.dataclass(frozen=True)
class Counts:
    words: list[str]  # commonest first
    # (words, words), symmetric: how often the two stand within the window, in one line
    together: Any


def count_words(corpus: Corpus, size: int, min_count: int) -> list[str]:
    """The `size` commonest words of those seen `min_count` times or more."""
    counts: collections.Counter[str] = collections.Counter()
    for words in corpus.blocks("counting words"):
        lexicon, ids = index_words(words)
        counts.update(dict(zip(spell(lexicon)[1:], torch.bincount(ids)[1:].tolist(), strict=True)))
    ranked = sorted(counts, key=lambda word: (-counts[word], word))
    common = [word for word in ranked[:size] if counts[word] >= min_count]
    if len(common) < 2:
        raise InputError(
            f"the corpus is too small: {len(common)} words occur {min_count} times or more"
        )
    return common


def count_together(corpus: Corpus, size: int, min_count: int, window: int) -> Counts:
    """Memory grows with the distinct pairs of common words, not with the corpus."""
    words = count_words(corpus, size, min_count)
    vocabulary = Vocabulary(pack_spellings(words))
    shape = (len(words), len(words))
    ordered = sparse.csr_array(shape, dtype=np.int64)
    for block in corpus.blocks("counting pairs"):
        rows = vocabulary(block.hashes).numpy()
        line = torch.repeat_interleave(block.word_offsets.diff()).numpy()
        places = [
            (
                np.flatnonzero(
                    (line[:-gap] == line[gap:]) & (rows[:-gap] >= 0) & (rows[gap:] >= 0)
                ),
                gap,
            )
            for gap in range(1, window + 1)
        ]
        first = np.concatenate([rows[at] for at, _ in places])
        second = np.concatenate([rows[at + gap] for at, gap in places])
        ordered += sparse.csr_array((np.ones_like(first), (first, second)), shape=shape)
    return Counts(words, ordered + ordered.T)
