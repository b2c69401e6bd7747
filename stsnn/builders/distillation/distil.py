"""Training word vectors so that a sentence's weighted sum points where the teacher's does."""

import collections
import dataclasses
import math
import random
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from stsnn.features import word_network
from stsnn.stored import pack_spellings
from stsnn.tables import pooling, quantising
from stsnn.tables.integer_vectors import IntegerVectors
from stsnn.tables.networks import WordNetworkWeights
from stsnn.tables.vectors import WordVectors
from stsnn.text import ragged
from stsnn.text.lexicon import Lexicon, index_words
from stsnn.text.strings import as_words, spell, split_strings, words_of
from stsnn.text.tokenizer import Tokenizer


@dataclasses.dataclass(frozen=True)
class Distillation:
    vocabulary: int  # words with rows of their own
    buckets: int  # rows for the pieces of all other words
    dimensions: int
    epochs: int
    batch_size: int
    vector_rate: float  # learning rates
    weight_rate: float
    misspelt: int  # how many mistyped copies of common words also teach the pieces
    word_loss: float  # how much a word alone must stay like the teacher's vector of it


def candidate_words(
    tokens: Sequence[str], sentences: Sequence[str], tokenizer: Tokenizer
) -> list[str]:
    """The teacher's tokens that are whole words, then the corpus' other words by frequency."""
    whole = [
        t for t, words in zip(tokens, words_of(tokens, tokenizer), strict=True) if words == (t,)
    ]
    counts: collections.Counter[str] = collections.Counter()
    for start in range(0, len(sentences), 100_000):
        lexicon, ids = index_words(
            split_strings(sentences[start : start + 100_000], tokenizer).words
        )
        counts.update(dict(zip(spell(lexicon)[1:], ids.bincount()[1:].tolist(), strict=True)))
    return list(dict.fromkeys(whole + [word for word, _ in counts.most_common()]))


def distil(
    sentences: Sequence[str],
    sentence_vectors: Tensor,
    words: Sequence[str],
    word_vectors: Tensor,
    tokenizer: Tokenizer,
    settings: Distillation,
    seed: int,
) -> WordVectors:
    """A table from the teacher's vectors of `sentences`, and of `words` each taken alone.

    The first words form the vocabulary. All of them teach the pieces to stand in for a word.
    """
    torch.manual_seed(seed)
    sentence_targets, word_targets = _reduce(sentence_vectors, word_vectors, settings.dimensions)
    corpus = split_strings(sentences, tokenizer).words
    (lexicon, ids), lengths = index_words(corpus), corpus.word_offsets.diff()
    originals, typos = _misspell(words, settings.misspelt, seed)
    spelled = _as_unknown([*words, *typos])
    spelled_targets = torch.cat([word_targets, word_targets[originals]])
    table = _initial_table(words, word_targets, lexicon, ids, settings)
    known_targets = word_targets[: settings.vocabulary]

    vectors = [table.vectors, table.piece_vectors]
    optimizer = torch.optim.Adam(
        [{"params": vectors}, {"params": [table.log_weights, table.piece_weights]}], fused=True
    )
    steps = settings.epochs * math.ceil(len(sentences) / settings.batch_size)
    rates = [settings.vector_rate, settings.weight_rate]
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, rates, total_steps=steps, pct_start=0.1, cycle_momentum=False
    )
    batches = (
        rows
        for _ in range(settings.epochs)
        for rows in torch.randperm(len(sentences)).split(settings.batch_size)
    )
    for rows in tqdm(batches, total=steps, desc="distilling", disable=None):
        batch_ids = ragged.gather(ids, corpus.word_offsets[rows], lengths[rows])
        distinct, local_ids = torch.unique(batch_ids, return_inverse=True)
        unknown = torch.randint(len(spelled_targets), [2 * settings.batch_size])
        entries = table(_join(_select(lexicon, distinct), _select(spelled, unknown)))

        sums = pooling.sentence_vectors(entries, local_ids, ragged.offsets_of(lengths[rows]))
        known = torch.randint(len(known_targets), [4 * settings.batch_size])
        loss = (
            _cosine_loss(sums, sentence_targets[rows])
            + settings.word_loss * _cosine_loss(table.vectors[known], known_targets[known])
            + settings.word_loss
            * _cosine_loss(entries.vectors[len(distinct) :], spelled_targets[unknown])
        )
        loss.backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    return _quantised(table)


def narrowed(table: WordVectors, dimensions: int, unknown_scale: float) -> IntegerVectors:
    """A copy in the words' main directions. Early words, which are the common ones, count most."""
    vectors = functional.normalize(table.vectors)
    shares = 1 / (torch.arange(len(vectors)) + 3000.0).unsqueeze(1)
    axes = torch.linalg.eigh((vectors * shares).T @ vectors).eigenvectors.flip(1)[:, :dimensions]
    pieces = table.piece_vectors * table.piece_weights.unsqueeze(1) @ axes
    step = pieces.abs().flatten().quantile(0.9999) / 127  # one for all, as they are summed
    return IntegerVectors(
        spellings=table.vocabulary.spellings,
        vectors=quantising.quantise(vectors @ axes)[0],
        log_weights=table.log_weights.clone(),
        piece_vectors=(pieces / step).round().clamp(-127, 127).to(torch.int8),
        unknown_scale=torch.tensor([unknown_scale]),
    )


def initial_network(
    matches: IntegerVectors, words: int, dimensions: int, units: int, seed: int
) -> WordNetworkWeights:
    """Random layers. The narrow vectors start as the first dimensions of `matches`."""
    generator = torch.Generator().manual_seed(seed)
    inputs = word_network.INPUTS + 2 * dimensions
    return WordNetworkWeights(
        spellings=pack_spellings(matches.vocabulary.words()[:words]),
        vectors=functional.pad(
            functional.normalize(matches.vectors[:words])[:, :dimensions], [0, 0, 0, 1]
        ),
        hidden_weights=torch.randn(units, inputs, generator=generator) * 0.3,
        hidden_biases=torch.zeros(units),
        output_weights=torch.randn(4, units, generator=generator) * 0.1,
        output_biases=torch.tensor([0.0, 0.0, 0.0, -2.0]),
    )


def _reduce(sentences: Tensor, words: Tensor, dimensions: int) -> tuple[Tensor, Tensor]:
    """Unit vectors in the sentences' main directions, each set less its own mean."""
    sentences, words = sentences.float(), words.float()
    sentences, words = sentences - sentences.mean(0), words - words.mean(0)
    axes = torch.linalg.eigh(sentences.T @ sentences).eigenvectors.flip(1)[:, :dimensions]
    return functional.normalize(sentences @ axes), functional.normalize(words @ axes)


def _initial_table(
    words: Sequence[str], targets: Tensor, lexicon: Lexicon, ids: Tensor, settings: Distillation
) -> WordVectors:
    known = words[: settings.vocabulary]
    table = WordVectors(
        spellings=pack_spellings(known),
        vectors=targets[: len(known)].clone(),
        log_weights=torch.zeros(len(known) + 1),
        piece_vectors=torch.randn(settings.buckets, targets.size(1)) / targets.size(1) ** 0.5,
        piece_weights=torch.ones(settings.buckets),
    )
    # Frequent words start light: the smooth inverse frequency of Arora et al. 2017.
    rows = table.vocabulary(lexicon.hashes)[ids]
    frequency = torch.bincount(rows[rows >= 0], minlength=len(known) + 1) / len(ids)
    table.log_weights.copy_(-torch.log1p(frequency / 3e-3))
    return table.requires_grad_()


def _misspell(words: Sequence[str], count: int, seed: int) -> tuple[list[int], list[str]]:
    """Positions of words, early ones most often, and each with a letter lost, doubled or moved."""
    generator = random.Random(seed)
    long = [row for row, word in enumerate(words) if len(word) > 4 and word.isalpha()]
    rows = generator.choices(long, [1 / (500 + rank) for rank in range(len(long))], k=count)
    typos = []
    for word in (words[row] for row in rows):
        at = generator.randrange(1, len(word) - 1)
        middle = generator.choice(
            [word[at + 1], word[at] + word[at : at + 2], word[at + 1] + word[at]]
        )
        typos.append(word[:at] + middle + word[at + 2 :])
    return rows, typos


def _as_unknown(words: Sequence[str]) -> Lexicon:
    """`words` under a hash that no vocabulary has, so that a table composes them from pieces."""
    spelled = as_words(words)
    return Lexicon(spelled.hashes * 0, spelled.characters, spelled.starts, spelled.lengths)


def _select(lexicon: Lexicon, ids: Tensor) -> Lexicon:
    return Lexicon(
        lexicon.hashes[ids], lexicon.characters, lexicon.starts[ids], lexicon.lengths[ids]
    )


def _join(first: Lexicon, second: Lexicon) -> Lexicon:
    second = second._replace(starts=second.starts + len(first.characters))
    return Lexicon(*(torch.cat(fields) for fields in zip(first, second, strict=True)))


def _cosine_loss(vectors: Tensor, targets: Tensor) -> Tensor:
    return 1 - functional.cosine_similarity(vectors, targets).mean()


@torch.no_grad()
def _quantised(table: WordVectors) -> WordVectors:
    pieces = table.piece_vectors * table.piece_weights.unsqueeze(1)
    # Uncentred, many pieces sum to their mean, and all long unknown words would look alike.
    piece_vectors, piece_weights = quantising.quantise(pieces - pieces.mean(0))
    return WordVectors(
        spellings=table.vocabulary.spellings,
        vectors=quantising.quantise(table.vectors)[0],
        log_weights=table.log_weights.clone(),
        piece_vectors=piece_vectors,
        piece_weights=piece_weights,
    )
