"""The text that a distilled model learns from, with its teachers' vectors."""

import dataclasses
import functools
import random
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from stsnn.builders.corpora import sources
from stsnn.builders.corpora.folder import CorpusFolder
from stsnn.builders.corpora.held_out import HeldOut, read_held_out
from stsnn.builders.distillation.context import BuildContext
from stsnn.builders.distillation.teacher import Teacher
from stsnn.errors import InputError
from stsnn.storage.manifest import Sources
from stsnn.training.distillation.cache import by_text, cache_key, kept
from stsnn.training.distillation.edits import edited, nearest
from stsnn.training.distillation.encoded import EncodedTexts, neighbours_in

_LEAST_LETTERS = 3  # shorter words are seldom worth replacing
_COMMON_WORDS = 20_000  # replacements come from these

Encoder = Callable[[list[str]], Tensor]


@dataclasses.dataclass(frozen=True)
class DistillationData(EncodedTexts):
    more_sentences: list[str]  # which only the first teacher encodes
    more_edits: list[str]  # likewise
    related: dict[str, list[str]]  # common words, and those closest to each
    tokens: list[str]  # the first teacher's vocabulary
    held_out: HeldOut
    credits: Sources
    encoders: list[Encoder]  # by teacher, through the cache
    folder: Path  # for what depends on all the teachers, in the cache

    def real_sentences(self) -> list[str]:
        return self.sentences[: len(self.neighbours)] + self.more_sentences


class _Sample(NamedTuple):
    name: str
    texts: list[str]  # with labels, each two are a pair
    labels: list[str]
    more: list[str]
    credit: dict[str, Any]


def gather_data(settings: Mapping[str, Any], seed: int, context: BuildContext) -> DistillationData:
    held_out = read_held_out(context.data, context.cases)
    sentences: list[str] = []
    spans, credits, pairs, others = {}, [], [], []
    for name, texts, labels, more, credit in _samples(settings, held_out, seed, context):
        start = len(sentences)
        rows = {text: row for row, text in enumerate(dict.fromkeys(texts), start)}
        pairs += [
            (rows[a], rows[b], c) for a, b, c in zip(texts[::2], texts[1::2], labels, strict=False)
        ]
        sentences += rows
        others += more
        if rows:
            spans[name] = range(start, len(sentences))
        if rows or more:
            credits.append(credit)
    known = set(sentences)
    others = [text for text in dict.fromkeys(others) if text not in known]

    names = [teacher["name"] for teacher in settings["teachers"]]
    teachers = [Teacher(name, context.device) for name in names]
    encoders: list[Encoder] = [
        functools.partial(by_text, context.cache / f"teacher-{cache_key(name)}", compute=own.encode)
        for name, own in zip(names, teachers, strict=True)
    ]
    tokens, folder = teachers[0].vocabulary(), context.cache / f"teachers-{cache_key(names)}"
    folder.mkdir(parents=True, exist_ok=True)
    common = [word for word in tokens if word.isascii() and word.isalpha()][:_COMMON_WORDS]

    def find_closest() -> dict[str, Tensor]:
        vectors, word_vectors = encoders[0](sentences), encoders[0](common)
        return {
            "words": nearest(word_vectors, word_vectors, 30),
            "sentences": torch.cat([neighbours_in(vectors, span) for span in spans.values()]),
        }

    closest = kept(folder / f"neighbours-{cache_key(sentences)}", find_closest)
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
    rows_edited = generator.sample(range(len(others)), min(settings["more_edits"], len(others)))
    more_edits = held_out.distinct_and_unseen(
        edited(others[row], others[row - 1], related, generator) for row in rows_edited
    )

    return DistillationData(
        sentences=sentences + copies,
        sentence_vectors=[encode(sentences + copies) for encode in encoders],
        spans=spans,
        neighbours=closest["sentences"],
        originals=torch.tensor([original_of[text] for text in copies]),
        pairs=pairs,
        more_sentences=others,
        more_edits=more_edits,
        related=related,
        tokens=tokens,
        held_out=held_out,
        credits=[*settings["teachers"], *credits],
        encoders=encoders,
        folder=folder,
    )


def _samples(
    settings: Mapping[str, Any], held_out: HeldOut, seed: int, context: BuildContext
) -> Iterator[_Sample]:
    if context.corpus is None:
        raise InputError("distilling needs a corpus folder: name it with --corpus")
    corpus = CorpusFolder(context.corpus)

    def is_short(text: str) -> bool:
        return 2 <= len(text.split()) <= settings["max_words"]

    def sample(name: str, items: list[Any]) -> tuple[list[Any], list[Any]]:
        random.Random(seed).shuffle(items)
        count, more = (_limit(settings[key], name) for key in ("sentences", "more_sentences"))
        return items[:count], items[count : count + more]

    def texts_of(name: str, texts: Any, credit: Callable[..., dict[str, Any]]) -> _Sample:
        taken, more = sample(name, held_out.distinct_and_unseen(filter(is_short, texts)))
        return _Sample(name, taken, [], more, credit(name, sentences=len(taken) + len(more)))

    for name in (name for name in settings["sentences"] if name in sources.SOURCES):
        yield texts_of(name, sources.SOURCES[name].read(context.data), sources.credit)
    for name in corpus.text_files:
        yield texts_of(name, corpus.texts(name), corpus.credit)
    for name in corpus.pair_files:
        usable = (row for row in corpus.pairs(name) if is_short(row[0]) and is_short(row[1]))
        parts = sample(name, [r for r in usable if r[0] not in held_out and r[1] not in held_out])
        texts, more = ([text for row in rows for text in row[:2]] for rows in parts)
        credit = corpus.credit(name, pairs=sum(map(len, parts)))
        yield _Sample(name, texts, [row[2] for row in parts[0]], more, credit)


def _limit(limits: Mapping[str, int], name: str) -> int:
    """A source's own, or that of its kind of file: `*.txt.gz` or `*.pairs.tsv.gz`."""
    kind = "*.pairs.tsv.gz" if name.endswith(".pairs.tsv.gz") else "*.txt.gz"
    return limits.get(name, limits.get(kind, 0))
