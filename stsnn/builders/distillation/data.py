"""The text that a distilled model learns from, with its teacher's vectors."""

import dataclasses
import random
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from stsnn.builders.corpora import sources
from stsnn.builders.corpora.held_out import distinct_and_unseen, held_out_texts
from stsnn.builders.distillation.cache import BuildContext, cache_key, encoded, fine_tuned, kept
from stsnn.builders.distillation.distil import candidate_words
from stsnn.builders.distillation.edits import edited, nearest
from stsnn.builders.distillation.teacher import Teacher
from stsnn.storage.manifest import Sources
from stsnn.text.tokenizer import Tokenizer

_LEAST_LETTERS = 3  # shorter words are seldom worth replacing
_COMMON_WORDS = 25_000  # replacements come from these


@dataclasses.dataclass(frozen=True)
class DistillationData:
    sentences: list[str]  # the corpus, then the edited copies
    sentence_vectors: Tensor  # (sentences, dimensions)
    originals: Tensor  # (edited copies,): the sentence that each was made from
    words: list[str]
    word_vectors: Tensor  # (words, dimensions): of each word taken alone
    credits: Sources
    folder: Path  # the teacher's, in the cache


def gather_data(
    settings: Mapping[str, Any], tokenizer: Tokenizer, seed: int, context: BuildContext
) -> DistillationData:
    data, cache, device = context.data, context.cache, context.device
    held_out = held_out_texts(data)
    sentences: list[str] = []
    credits, to_edit = [], []
    generator = random.Random(seed)
    for name, limit in settings["sentences"].items():
        texts = distinct_and_unseen(sources.SOURCES[name].read(data), held_out, tokenizer)
        short = [text for text, words in texts if 2 <= words <= settings["max_words"]]
        chosen = random.Random(seed).sample(short, min(limit, len(short)))
        rows = range(len(sentences), len(sentences) + len(chosen))
        to_edit += generator.choices(rows, k=settings["edits"].get(name, 0))
        sentences += chosen
        credits.append(sources.credit(name, sentences=len(chosen)))

    pairs, labels = sources.stsb_train(data)
    folder = fine_tuned(settings["teacher"], pairs, labels, seed, cache, device)
    teacher = Teacher(folder, device)
    words = candidate_words(teacher.vocabulary(), sentences, tokenizer)
    vectors, word_vectors = (encoded(teacher, texts, folder) for texts in (sentences, words))

    common, distinct = word_vectors[:_COMMON_WORDS], sorted(set(to_edit))
    closest = kept(
        folder / f"neighbours-{cache_key([sentences, distinct])}",
        lambda: {
            "words": nearest(common, common, 30),
            "sentences": nearest(vectors[distinct], vectors, 20),
        },
    )
    related = {
        word: [words[row] for row in rows]
        for word, rows in zip(words, closest["words"].tolist(), strict=False)
        if len(word) >= _LEAST_LETTERS
    }
    neighbours = dict(zip(distinct, closest["sentences"].tolist(), strict=True))
    original_of = {
        edited(
            sentences[row], sentences[generator.choice(neighbours[row])], related, generator
        ): row
        for row in to_edit
    }
    # An edit can happen to give a dev or test sentence.
    copies = [text for text, _ in distinct_and_unseen(original_of, held_out, tokenizer)]

    credit = {key: settings["teacher"][key] for key in ("name", "terms")}
    credit["fine_tuned_on"] = sources.credit("stsb_train", pairs=len(pairs))
    return DistillationData(
        sentences=sentences + copies,
        sentence_vectors=torch.cat([vectors, encoded(teacher, copies, folder)]),
        originals=torch.tensor([original_of[text] for text in copies]),
        words=words,
        word_vectors=word_vectors,
        credits=[credit, *credits],
        folder=folder,
    )
