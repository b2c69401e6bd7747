"""Adapting a model to a domain: the words of the user's texts move, and all else stays."""

import dataclasses
import math

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.storage.arrays import StoredCheckpoint
from stsnn.storage.checkpoint import Checkpoint, checkpoint_of
from stsnn.stored import pack_spellings
from stsnn.tables import pooling
from stsnn.tables.base import Entries
from stsnn.tables.vectors import WordVectors
from stsnn.training.distillation.encoded import EncodedTexts
from stsnn.training.distillation.student import (
    Distillation,
    Taught,
    as_lexicon,
    read_corpus,
    train_student,
)
from stsnn.training.distillation.user_texts import Words
from stsnn.training.group_words import Moves, Start, moved_table

_LEAST_COUNT = 2  # of an unknown word, for it to get a row
_LEAST_STEPS = 600
SETTINGS = Distillation(
    vocabulary=0,
    buckets=0,
    dimensions=0,
    epochs=4,
    batch_size=256,
    vector_rate=0.002,
    weight_rate=0.005,
    window_rate=0.0,
    window={},
    misspelt=0,
    pair_loss=0.0,
    word_loss=1.0,
)


def for_domain(
    parent: StoredCheckpoint, texts: EncodedTexts, words: Words, seed: int
) -> Checkpoint:
    torch.manual_seed(seed)
    model = checkpoint_of(parent).model
    whole, matches = model.tables["vectors"], model.tables["matches"]
    has_row = (whole.vocabulary(as_lexicon(words.folded).hashes) >= 0) | (
        words.counts >= _LEAST_COUNT
    )
    moving = [word for word, moves in zip(words.folded, has_row.tolist(), strict=True) if moves]
    start, corpus = _start(whole(as_lexicon(moving))), read_corpus(texts.sentences, model.tokenizer)
    sums = pooling.sentence_vectors(whole(corpus.lexicon), corpus.ids, corpus.offsets)
    is_known = start.rows >= 0
    targets, word_targets = _in_parents_space(
        [texts.sentence_vectors[0].float(), words.vectors[has_row].float()],
        [functional.normalize(sums), start.vectors],
    )
    # A known word is held near its own vector, and a new one near the teacher's.
    word_targets[is_known] = start.vectors[is_known]

    table = _part_of(whole, moving, start, functional.normalize(start.vectors + word_targets))
    taught = Taught(
        texts.sentences, targets, texts.partners(), torch.eye(sums.size(1)), moving, word_targets
    )
    epochs = max(SETTINGS.epochs, math.ceil(_LEAST_STEPS * SETTINGS.batch_size / len(targets)))
    settings = dataclasses.replace(SETTINGS, vocabulary=len(moving), epochs=epochs)
    train_student(table, None, corpus, taught, settings, seed)

    shifts = functional.normalize(table.vectors.detach()) - start.vectors
    growth = (table.log_weights.detach()[:-1] - start.weights.log()).unsqueeze(1)
    # The narrow vectors are nearly a linear map of the wide ones, so they follow through that map.
    wide, narrow = (functional.normalize(own.vectors[:20_000]) for own in (whole, matches))
    narrowing = torch.linalg.lstsq(wide, narrow).solution
    parts = dict(parent.parts)
    for name, shift in (("vectors", shifts), ("matches", shifts @ narrowing)):
        own = _start(model.tables[name](as_lexicon(moving)))
        moves = Moves(torch.arange(len(moving)), torch.cat([shift, growth], 1))
        parts[f"table.{name}"] = moved_table(parts[f"table.{name}"], moving, own, moves, 1.0)
    return checkpoint_of(dataclasses.replace(parent, parts=parts))


def _start(entries: Entries) -> Start:
    return Start(entries.rows, functional.normalize(entries.vectors), entries.weights, [])


def _in_parents_space(teachers: list[Tensor], parents: list[Tensor]) -> list[Tensor]:
    """The teacher's vectors of each set, rotated, scaled and shifted to lie over the parent's.

    A rotation keeps the teacher's cosines, where a regression would keep only what the parent knew.
    """
    theirs = [own - own.mean(0) for own in teachers]
    ours = [own - own.mean(0) for own in parents]
    cross = torch.stack([a.T @ b / len(a) for a, b in zip(theirs, ours, strict=True)]).sum(0)
    left, _, right = torch.linalg.svd(cross, full_matrices=False)
    rotated = [own @ left @ right for own in theirs]
    return [
        functional.normalize(own * (goal.norm() / own.norm().clamp(min=1e-9)) + whole.mean(0))
        for own, goal, whole in zip(rotated, ours, parents, strict=True)
    ]


def _part_of(whole: WordVectors, words: list[str], start: Start, vectors: Tensor) -> WordVectors:
    """A table of `words` alone, in which only their vectors and weights train."""
    tensors, rows = whole.stored_tensors(), functional.pad(start.rows, [0, 1], value=-1)
    tensors |= {
        name: tensors[name][rows] for name in {"log_weights", "window_classes"} & {*tensors}
    }
    table = type(whole)(**tensors | {"spellings": pack_spellings(words), "vectors": vectors})
    table.vectors.requires_grad_()
    table.log_weights.requires_grad_()
    return table
