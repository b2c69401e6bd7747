"""Training word vectors and a window layer, so that sentence vectors follow the teachers'."""

import collections
import dataclasses
import math
import random
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from stsnn.features import word_network
from stsnn.stored import pack_spellings
from stsnn.tables import pooling, quantising
from stsnn.tables.contextual import ContextualVectors, stored_window
from stsnn.tables.integer_vectors import IntegerVectors
from stsnn.tables.networks import WordNetworkWeights
from stsnn.tables.vectors import WordVectors
from stsnn.text import ragged
from stsnn.text.lexicon import Lexicon, index_words
from stsnn.text.strings import as_words, spell, split_strings, words_of
from stsnn.text.tokenizer import Tokenizer
from stsnn.training.distillation.window import TrainedWindow


@dataclasses.dataclass(frozen=True)
class Distillation:
    vocabulary: int  # words with rows of their own
    buckets: int  # rows for the pieces of all other words
    dimensions: int
    epochs: int
    batch_size: int
    vector_rate: float  # learning rates
    weight_rate: float
    window_rate: float
    window: dict[str, int]  # the sizes of a `TrainedWindow`
    misspelt: int  # how many mistyped copies of common words also teach the pieces
    pair_loss: float  # how much two close sentences must keep the teachers' cosine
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


class Corpus(NamedTuple):
    lexicon: Lexicon  # the distinct words; id 0 is padding
    ids: Tensor  # (words,)
    offsets: Tensor  # (sentences + 1,)


class Taught(NamedTuple):
    """What a student learns from. The targets are those of a `TargetSpace`."""

    sentences: Sequence[str]
    targets: Tensor  # (sentences, dimensions)
    # (first sentences, choices): others like each. Later ones have only the first teacher's target.
    partners: Tensor
    to_first: Tensor
    words: Sequence[str]  # the first form the vocabulary; all teach the pieces to stand in
    word_targets: Tensor  # (words, dimensions): of each word taken alone


def distil(
    taught: Taught, tokenizer: Tokenizer, settings: Distillation, seed: int
) -> ContextualVectors:
    """A new table, with a new window layer."""
    torch.manual_seed(seed)
    corpus = read_corpus(taught.sentences, tokenizer)
    known_targets = taught.word_targets[: settings.vocabulary].float()
    table, counts = _initial_table(taught.words, known_targets, *corpus[:2], settings)
    window = TrainedWindow(known_targets, counts, **settings.window)
    train_student(table, window, corpus, taught, settings, seed)
    return _quantised(table, window)


def train_student(
    table: WordVectors,
    window: TrainedWindow | None,
    corpus: Corpus,  # of `taught.sentences`
    taught: Taught,
    settings: Distillation,
    seed: int,
) -> None:
    """Moves what requires a gradient. Without `window`, the table's own layer is held still."""
    (lexicon, ids, offsets), words = corpus, taught.words
    lengths = offsets.diff()
    originals, typos = _misspell(words, settings.misspelt, seed)
    spelled = _as_unknown([*words, *typos])
    spelled_targets = torch.cat([taught.word_targets, taught.word_targets[originals]])
    known_targets = taught.word_targets[: settings.vocabulary].float()
    as_known = as_lexicon(words[: settings.vocabulary])

    groups: list[dict[str, Any]] = [
        {"params": [table.vectors, table.piece_vectors], "lr": settings.vector_rate},
        {"params": [table.log_weights, table.piece_weights], "lr": settings.weight_rate},
        {"params": list(window.parameters()) if window else [], "lr": settings.window_rate},
    ]
    optimizer = torch.optim.Adam(groups, fused=True)
    steps = settings.epochs * math.ceil(len(lengths) / settings.batch_size)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, [group["lr"] for group in groups], steps, pct_start=0.1, cycle_momentum=False
    )
    batches = (
        rows.sort()[0]
        for _ in range(settings.epochs)
        for rows in torch.randperm(len(lengths)).split(settings.batch_size)
    )
    for drawn in tqdm(batches, total=steps, desc="distilling", disable=None):
        paired = drawn[drawn < len(taught.partners)]
        partners = taught.partners[paired, torch.randint_like(paired, taught.partners.size(1))]
        rows = torch.cat([partners, drawn])
        batch_ids = ragged.gather(ids, offsets[rows], lengths[rows])
        distinct, local_ids = torch.unique(batch_ids, return_inverse=True)
        known = torch.randint(len(known_targets), [settings.batch_size])
        unknown = torch.randint(len(spelled_targets), [settings.batch_size // 2])
        lone = _join(_select(as_known, known), _select(spelled, unknown))
        entries = table(_join(_select(lexicon, distinct), lone))
        vectors, lone_vectors = entries.vectors.split([len(distinct), len(lone.hashes)])

        context = entries.window
        if window is not None:
            context = list(window(window.classes[entries.rows[: len(distinct)]]))
        entries = entries._replace(vectors=vectors, window=context)
        sums = pooling.sentence_vectors(entries, local_ids, ragged.offsets_of(lengths[rows]))
        lone_targets = torch.cat([known_targets[known], spelled_targets[unknown]])
        loss = _sentence_loss(
            sums, taught.targets[rows].float(), len(paired), taught.to_first, settings.pair_loss
        )
        (loss + settings.word_loss * _cosine_loss(lone_vectors, lone_targets)).backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()


def narrowed(table: WordVectors, dimensions: int, unknown_scale: float) -> IntegerVectors:
    """A copy in the words' main directions. Early words, which are the common ones, count most."""
    vectors = functional.normalize(table.vectors)
    shares = 1 / (torch.arange(len(vectors)) + 3000.0).unsqueeze(1)
    axes = torch.linalg.eigh((vectors * shares).T @ vectors).eigenvectors.flip(1)[:, :dimensions]
    pieces = table.piece_vectors * table.piece_weights.unsqueeze(1) @ axes
    # All pieces share one step, because they are summed.
    step = pieces.abs().flatten().quantile(0.9999).clamp(min=1e-12) / 127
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


def read_corpus(sentences: Sequence[str], tokenizer: Tokenizer) -> Corpus:
    ids: dict[str, int] = {}
    parts = []
    for start in range(0, len(sentences), 50_000):
        words = split_strings(sentences[start : start + 50_000], tokenizer).words
        lexicon, own = index_words(words)
        shared = own.new_tensor([ids.setdefault(word, len(ids)) for word in spell(lexicon)])
        parts.append((shared[own], words.word_offsets.diff()))
    every, lengths = map(torch.cat, zip(*parts, strict=True))
    return Corpus(as_lexicon(list(ids)), every, ragged.offsets_of(lengths))


def _initial_table(
    words: Sequence[str], targets: Tensor, lexicon: Lexicon, ids: Tensor, settings: Distillation
) -> tuple[WordVectors, Tensor]:
    """With how often each of its words occurs."""
    known = words[: settings.vocabulary]
    table = WordVectors(
        spellings=pack_spellings(known),
        vectors=targets.clone(),
        log_weights=torch.zeros(len(known) + 1),
        piece_vectors=torch.randn(settings.buckets, targets.size(1)) / targets.size(1) ** 0.5,
        piece_weights=torch.ones(settings.buckets),
    )
    # Frequent words start light: the smooth inverse frequency of Arora et al. 2017.
    rows = table.vocabulary(lexicon.hashes)[ids]
    counts = torch.bincount(rows[rows >= 0], minlength=len(known) + 1)
    table.log_weights.copy_(-torch.log1p(counts / len(ids) / 3e-3))
    return table.requires_grad_(), counts[:-1]


def _misspell(words: Sequence[str], count: int, seed: int) -> tuple[list[int], list[str]]:
    """Positions of words, early ones most often, and each with a letter lost, doubled or moved."""
    generator = random.Random(seed)
    long = [row for row, word in enumerate(words) if len(word) > 4 and word.isalpha()]
    if not long:
        return [], []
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
    lexicon = as_lexicon(words)
    return lexicon._replace(hashes=lexicon.hashes * 0)


def as_lexicon(words: Sequence[str]) -> Lexicon:
    spelled = as_words(words)
    return Lexicon(spelled.hashes, spelled.characters, spelled.starts, spelled.lengths)


def _select(lexicon: Lexicon, ids: Tensor) -> Lexicon:
    return Lexicon(
        lexicon.hashes[ids], lexicon.characters, lexicon.starts[ids], lexicon.lengths[ids]
    )


def _join(first: Lexicon, second: Lexicon) -> Lexicon:
    second = second._replace(starts=second.starts + len(first.characters))
    return Lexicon(*(torch.cat(fields) for fields in zip(first, second, strict=True)))


def _sentence_loss(
    sums: Tensor, targets: Tensor, pairs: int, to_first: Tensor, pair_loss: float
) -> Tensor:
    """The first two runs of `pairs` rows are partners. The rest follow the first teacher."""
    paired, others = sums.tensor_split([2 * pairs])
    vectors = functional.normalize(torch.cat([paired, others @ to_first.T]))
    found, wanted = ((own[:pairs] * own[pairs : 2 * pairs]).sum(1) for own in (vectors, targets))
    return _cosine_loss(vectors, targets) + pair_loss * (found - wanted).square().sum() / len(sums)


def _cosine_loss(vectors: Tensor, targets: Tensor) -> Tensor:
    """Both are of unit length."""
    return 1 - (vectors * targets).sum(1).mean()


@torch.no_grad()
def _quantised(table: WordVectors, window: TrainedWindow) -> ContextualVectors:
    pieces = table.piece_vectors * table.piece_weights.unsqueeze(1)
    # Uncentred, many pieces sum to their mean, and all long unknown words would look alike.
    piece_vectors, piece_weights = quantising.quantise(pieces - pieces.mean(0))
    return ContextualVectors(
        spellings=table.vocabulary.spellings,
        vectors=quantising.quantise(table.vectors)[0],
        log_weights=table.log_weights.clone(),
        piece_vectors=piece_vectors,
        piece_weights=piece_weights,
        **stored_window(window.whole()),
    )
