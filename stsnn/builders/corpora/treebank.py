"""Reading a CoNLL-U treebank, and lining its tokens up with our words."""

import dataclasses
import gzip
import itertools
from collections.abc import Sequence
from pathlib import Path

from stsnn.text.splitting import SplitText, word_spans


@dataclasses.dataclass(frozen=True)
class Token:
    lemma: str
    tag: str
    start: int
    end: int


@dataclasses.dataclass(frozen=True)
class Sentence:
    text: str
    tokens: list[Token]


def read_treebank(path: Path) -> list[Sentence]:
    """A gzipped CoNLL-U file's sentences, with each token's place in the sentence's raw text."""
    sentences: list[Sentence] = []
    done = 0
    with gzip.open(path, "rt", encoding="utf-8") as file:
        for line in file:
            if line.startswith("# text = "):
                sentences.append(Sentence(line.removeprefix("# text = ").rstrip("\n"), []))
                done = 0
            elif line.split("\t")[0].isdecimal():
                _, form, lemma, tag, *_ = line.split("\t")
                start = sentences[-1].text.find(form, done)
                start, done = (start, start + len(form)) if start >= 0 else (done, done)
                sentences[-1].tokens.append(Token(lemma, tag, start, done))
    return sentences


def overlaps(sentences: Sequence[Sentence], text: SplitText) -> list[tuple[int, Token]]:
    """Each word's position in `text` with each token that it overlaps, punctuation aside."""
    spans = word_spans(text).tolist()
    ranges = itertools.pairwise(text.words.word_offsets.tolist())
    return [
        (word, token)
        for sentence, (first, last) in zip(sentences, ranges, strict=True)
        for word in range(first, last)
        for token in sentence.tokens
        if token.start < spans[word][1] and spans[word][0] < token.end and token.tag != "PUNCT"
    ]
