"""The text that a distilled model learns from, with its teacher's vectors."""

import dataclasses
import functools
import random
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from stsnn.builders.corpora import sources
from stsnn.builders.corpora.folder import CorpusFolder
from stsnn.builders.corpora.held_out import HeldOut, read_held_out
from stsnn.builders.distillation.cache import BuildContext, by_text, cache_key, fine_tuned, kept
from stsnn.builders.distillation.edits import edited, nearest
from stsnn.builders.distillation.teacher import Teacher
from stsnn.errors import InputError
from stsnn.storage.manifest import Sources

_LEAST_LETTERS = 3  # shorter words are seldom worth replacing
_COMMON_WORDS = 20_000  # replacements come from these
_NEIGHBOURS = 16


@dataclasses.dataclass(frozen=True)
class DistillationData:
    sentences: list[str]  # those of each source in turn, then the edited copies
    sentence_vectors: Tensor  # (sentences, dimensions) float16
    spans: dict[str, range]  # each source's sentences
    neighbours: Tensor  # (sentences but the copies, neighbours): the closest of the same source
    originals: Tensor  # (edited copies,): the sentence that each was made from
    pairs: list[tuple[int, int, str]]  # the corpus' own, with their labels
    related: dict[str, list[str]]  # common words, and those closest to each
    held_out: HeldOut
    credits: Sources
    teacher: Teacher
    folder: Path  # the teacher's, in the cache

    def encode(self, texts: list[str]) -> Tensor:
        return by_text(self.folder / "encoded", texts, self.teacher.encode)


def gather_data(settings: Mapping[str, Any], seed: int, context: BuildContext) -> DistillationData:
    held_out = read_held_out(context.data, context.cases)
    sentences: list[str] = []
    spans, credits, pairs = {}, [], []
    for name, texts, labels, credit in _samples(settings, held_out, seed, context):
        start = len(sentences)
        rows = {text: row for row, text in enumerate(dict.fromkeys(texts), start)}
        pairs += [
            (rows[a], rows[b], c) for a, b, c in zip(texts[::2], texts[1::2], labels, strict=False)
        ]
        sentences += rows
        if rows:
            spans[name] = range(start, len(sentences))
            credits.append(credit)

    rated = sources.stsb_train(context.data, held_out)
    folder = fine_tuned(settings["teacher"], rated, seed, context.cache, context.device)
    teacher = Teacher(folder, context.device)
    encode = functools.partial(by_text, folder / "encoded", compute=teacher.encode)
    common = [word for word in teacher.vocabulary() if word.isascii() and word.isalpha()]
    common = common[:_COMMON_WORDS]
    vectors, word_vectors = encode(sentences), encode(common)
    closest = kept(
        folder / f"neighbours-{cache_key(sentences)}",
        lambda: {
            "words": nearest(word_vectors, word_vectors, 30),
            "sentences": torch.cat([_neighbours(vectors, span) for span in spans.values()]),
        },
    )
    related = {
        word: [common[row] for row in rows]
        for word, rows in zip(common, closest["words"].tolist(), strict=True)
        if len(word) >= _LEAST_LETTERS
    }

    generator, original_of = random.Random(seed), {}
    for name, span in spans.items():
        for row in generator.choices(span, k=_limit(settings["edits"], name)):
            neighbour = sentences[generator.choice(closest["sentences"][row])]
            original_of[edited(sentences[row], neighbour, related, generator)] = row
    copies = held_out.distinct_and_unseen(original_of)  # an edit can happen to give a test sentence

    credit = {key: settings["teacher"][key] for key in ("name", "terms")}
    credit["fine_tuned_on"] = sources.credit("stsb_train", pairs=len(rated))
    return DistillationData(
        sentences=sentences + copies,
        sentence_vectors=torch.cat([vectors, encode(copies)]),
        spans=spans,
        neighbours=closest["sentences"],
        originals=torch.tensor([original_of[text] for text in copies]),
        pairs=pairs,
        related=related,
        held_out=held_out,
        credits=[credit, *credits],
        teacher=teacher,
        folder=folder,
    )


def _samples(
    settings: Mapping[str, Any], held_out: HeldOut, seed: int, context: BuildContext
) -> Iterator[tuple[str, list[str], list[str], dict[str, Any]]]:
    """Each source's name, texts, labels and credit. With labels, each two texts are a pair."""
    if context.corpus is None:
        raise InputError("distilling needs a corpus folder: name it with --corpus")
    corpus, limits = CorpusFolder(context.corpus), settings["sentences"]

    def is_short(text: str) -> bool:
        return 2 <= len(text.split()) <= settings["max_words"]

    def sample(name: str, items: list[Any]) -> list[Any]:
        return random.Random(seed).sample(items, min(_limit(limits, name), len(items)))

    def texts_of(name: str, texts: Any) -> list[str]:
        return sample(name, held_out.distinct_and_unseen(filter(is_short, texts)))

    for name in (name for name in limits if name in sources.SOURCES):
        texts = texts_of(name, sources.SOURCES[name].read(context.data))
        yield name, texts, [], sources.credit(name, sentences=len(texts))
    for name in corpus.text_files:
        texts = texts_of(name, corpus.texts(name))
        yield name, texts, [], corpus.credit(name, sentences=len(texts))
    for name in corpus.pair_files:
        usable = (row for row in corpus.pairs(name) if is_short(row[0]) and is_short(row[1]))
        rows = sample(name, [r for r in usable if r[0] not in held_out and r[1] not in held_out])
        texts = [text for row in rows for text in row[:2]]
        yield name, texts, [row[2] for row in rows], corpus.credit(name, pairs=len(rows))


def _limit(limits: Mapping[str, int], name: str) -> int:
    """A source's own, or that of its kind of file: `*.txt.gz` or `*.pairs.tsv.gz`."""
    kind = "*.pairs.tsv.gz" if name.endswith(".pairs.tsv.gz") else "*.txt.gz"
    return limits.get(name, limits.get(kind, 0))


def _neighbours(vectors: Tensor, span: range) -> Tensor:
    own = vectors[span.start : span.stop]
    found = (
        nearest(own, own, _NEIGHBOURS) if len(span) > 1 else torch.zeros(1, 1, dtype=torch.int64)
    )
    return span.start + found[:, torch.arange(_NEIGHBOURS) % found.size(1)]
