"""`Scorer.distil`: a fast model that follows a teacher on a user's unlabelled texts."""

import dataclasses
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from stsnn.errors import InputError
from stsnn.evaluation import metrics
from stsnn.model.torch_state import plain_torch
from stsnn.runtime.encoders import Encoder
from stsnn.runtime.engines import runner_for
from stsnn.runtime.native_model import native_arrays
from stsnn.runtime.pairs import as_pairs
from stsnn.storage.arrays import StoredCheckpoint
from stsnn.storage.checkpoint import Checkpoint, checkpoint_of, stored_form
from stsnn.training.distillation import user_texts
from stsnn.training.distillation.cache import by_text, cache_key
from stsnn.training.distillation.domain import for_domain
from stsnn.training.distillation.language import for_language, language_tokenizer

LEAST_TEXTS = 200
_ENGLISH = re.compile(r"(?i)(en|eng|english)([-_].*)?")
_SHARD_SIZE = 2000  # the most of the teacher's vectors that a stopped run loses
_RANKS = [0, 1, 3, 7, 15, 31, 63, 127]  # of the neighbours that a held-out text is scored against


class Distilled(NamedTuple):
    student: StoredCheckpoint
    texts: int
    held_out: int
    before: float  # Spearman's correlation with the teacher's cosines, on the held-out texts
    after: float

    def summary(self) -> str:
        return (
            f"Distilled from {self.texts:,} texts. On {self.held_out:,} more that were held out, "
            f"the Spearman correlation with the teacher went from {self.before:.3f} to "
            f"{self.after:.3f}."
        )


@plain_torch()
def distil(
    parent: StoredCheckpoint, texts: Iterable[str], teacher: Encoder, language: str, seed: int
) -> Distilled:
    if not isinstance(language, str) or not language.strip():
        raise InputError(f"language must be a name or a code such as 'de', not {language!r}")
    parent = dataclasses.replace(parent, fusion=None)  # the student needs no encoder
    if native_arrays(parent) is None:
        raise InputError("only a model of default's kind can be distilled; start from default")
    sample = user_texts.sampled(texts, seed)
    if len(sample) < LEAST_TEXTS:
        raise InputError(
            f"distilling needs at least {LEAST_TEXTS} distinct texts, and got {len(sample)}"
        )
    count = min(max(len(sample) // 25, 20), 500)
    held_out, sample = sample[:count], sample[count:]
    key = cache_key([teacher.name, teacher.fingerprint().round(2).tolist(), sample])
    folder = _cache_folder() / f"distil-{key}"

    def encode(texts: list[str]) -> Tensor:
        return by_text(
            folder, texts, lambda part: torch.from_numpy(teacher.encode(part)), _SHARD_SIZE
        )

    english = checkpoint_of(parent)
    is_english = _ENGLISH.fullmatch(language.strip()) is not None
    tokenizer = english.model.tokenizer
    if not is_english:
        tokenizer = language_tokenizer(tokenizer)
    words = user_texts.encoded_words(sample, tokenizer, encode)
    encoded = user_texts.encoded_texts(sample, words, encode, seed)
    cosines = encode(held_out).float() @ encoded.sentence_vectors[0][: len(sample)].float().T
    if cosines.std() < 1e-4:
        raise InputError("the teacher gives every text the same vector")
    with torch.random.fork_rng(devices=[]):
        if is_english:
            student = for_domain(parent, encoded, words, seed)
        else:
            student = for_language(english, tokenizer, encoded, words, seed)
    credit = {
        "name": f"the user's texts ({language}), encoded by {teacher.name or 'an encoder'}",
        "terms": "those of the texts and the encoder",
        "sentences": len(sample),
    }
    changed = ["table.vectors", "table.matches"] if is_english else {*student.sources} - {"folding"}
    sources = student.sources | {part: [*student.sources[part], credit] for part in changed}
    stored = stored_form(Checkpoint(student.model, sources))

    wanted, others = (own[:, _RANKS] for own in cosines.topk(_RANKS[-1] + 1))
    pairs = as_pairs(
        [(text, sample[row]) for text, rows in zip(held_out, others, strict=True) for row in rows]
    )
    before, after = (
        metrics.measure(
            runner_for(model, "auto", "cpu").scores(pairs), wanted.flatten().numpy()
        ).spearman
        for model in (parent, stored)
    )
    return Distilled(stored, len(sample), len(held_out), before, after)


def _cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "stsnn"
