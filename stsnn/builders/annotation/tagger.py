"""Training the tagger on a treebank."""

import dataclasses
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from stsnn.annotate import tagger_features, tags
from stsnn.annotate.tagger import Tagger
from stsnn.builders.corpora.treebank import Sentence, overlaps
from stsnn.stored import pack_spellings
from stsnn.text import ragged
from stsnn.text.lexicon import index_words
from stsnn.text.strings import spell, split_strings
from stsnn.text.tokenizer import Tokenizer

# What 1.0 becomes in the tagger's whole numbers.
_ACTIVATION, _WEIGHT = 32, 128
_LIMIT = 127 / _ACTIVATION


@dataclasses.dataclass(frozen=True)
class TaggerSettings:
    width: int = 64
    layers: int = 2
    buckets: int = 8192
    epochs: int = 24
    batch_size: int = 64
    learning_rate: float = 0.008
    dropout: float = 0.15
    recased: float = 0.15  # the share of sentences shown in lower or title case, as headlines are


class _Network(nn.Module):
    """The tagger in real numbers. Its vectors are for words, then affixes, then tagger_features."""

    def __init__(self, rows: int, settings: TaggerSettings) -> None:
        super().__init__()
        width = settings.width
        self.vectors = nn.Parameter(torch.randn(rows, width) * 0.02)
        self.layers = nn.ModuleList(nn.Linear(3 * width, width) for _ in range(settings.layers))
        self.output = nn.Linear(width, len(tags.NAMES))
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, rows: Tensor, starts_text: Tensor) -> Tensor:
        hidden = functional.embedding_bag(rows, self.vectors, mode="sum").clamp(-_LIMIT, _LIMIT)
        hidden, window = self.dropout(hidden), tagger_features.neighbours(starts_text)
        for layer in self.layers:
            seen = functional.embedding(window, functional.pad(hidden, [0, 0, 1, 0])).flatten(1)
            hidden = (hidden + self.dropout(layer(seen).relu())).clamp(max=_LIMIT)
        scores: Tensor = self.output(hidden)
        return scores

    @torch.no_grad()
    def keep_in_range(self) -> None:
        self.vectors.clamp_(-_LIMIT, _LIMIT)
        for layer in [*self.layers, self.output]:
            layer.get_parameter("weight").clamp_(-127 / _WEIGHT, 127 / _WEIGHT)


def train_tagger(
    sentences: Sequence[Sentence], tokenizer: Tokenizer, settings: TaggerSettings, seed: int
) -> Tagger:
    torch.manual_seed(seed)
    copies = [
        dataclasses.replace(sentence, text=recase(sentence.text))
        for recase in (str, str.lower, _title_case)
        for sentence in sentences
    ]
    text = split_strings([sentence.text for sentence in copies], tokenizer)
    lexicon, ids = index_words(text.words)
    gold = {word: tags.NAMES.index(token.tag) for word, token in reversed(overlaps(copies, text))}
    labels = torch.tensor([gold.get(word, tags.NAMES.index("PUNCT")) for word in range(len(ids))])

    unknown = len(lexicon.hashes) - 1  # the row after the words'
    affixes = tagger_features.affix_buckets(lexicon, settings.buckets)[ids] + unknown + 1
    first_clue = unknown + 1 + settings.buckets
    rows = torch.column_stack(
        [ids - 1, affixes, tagger_features.shapes_and_marks(text) + first_clue]
    )
    # Rare words are often hidden, so that affixes learn to tag the words that were never seen.
    hiding = (3 / (3 + torch.bincount(ids)))[ids]
    offsets = text.words.word_offsets

    network = _Network(first_clue + tagger_features.SHAPES + tagger_features.MARKS, settings)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    batches = [
        batch
        for _ in range(settings.epochs)
        for batch in _epoch(len(sentences), settings.recased).split(settings.batch_size)
    ]
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, settings.learning_rate, total_steps=len(batches), pct_start=0.1
    )
    every_word = torch.arange(len(ids))
    for batch in tqdm(batches, desc="training the tagger", disable=None):
        lengths = offsets[batch + 1] - offsets[batch]
        words = ragged.gather(every_word, offsets[batch], lengths)
        inputs = rows[words]
        inputs[torch.rand(len(words)) < hiding[words], 0] = unknown
        scores = network(
            inputs, tagger_features.text_starts(ragged.offsets_of(lengths), len(words))
        )
        functional.cross_entropy(scores, labels[words], label_smoothing=0.05).backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        network.keep_in_range()
    return _in_whole_numbers(network, spell(lexicon)[1:], settings.buckets)


def tagging_accuracy(
    tagger: Tagger, sentences: Sequence[Sentence], tokenizer: Tokenizer
) -> tuple[float, int]:
    """The share of tokens tagged right from raw text, and their number. Punctuation is left out.

    A token takes the tag of the first of our words that overlaps it, and is wrong if none does.
    """
    text = split_strings([sentence.text for sentence in sentences], tokenizer)
    predicted = tagger(text, *index_words(text.words)).tolist()
    is_right = {
        id(token): tags.NAMES[predicted[word]] == token.tag
        for word, token in reversed(overlaps(sentences, text))
    }
    count = sum(token.tag != "PUNCT" for sentence in sentences for token in sentence.tokens)
    return sum(is_right.values()) / count, count


def _title_case(text: str) -> str:
    return " ".join(
        word[:1].upper() + word[1:] if len(word) > 3 else word for word in text.split(" ")
    )


def _epoch(sentences: int, recased: float) -> Tensor:
    """Every sentence once, each from one of the three copies."""
    copy = torch.randint(1, 3, [sentences]) * (torch.rand(sentences) < recased)
    return torch.randperm(sentences) + copy * sentences


@torch.no_grad()
def _in_whole_numbers(network: _Network, words: list[str], buckets: int) -> Tagger:
    def weights(layer: nn.Module) -> Tensor:
        return (layer.get_parameter("weight").T * _WEIGHT).round().to(torch.int8).contiguous()

    def biases(layer: nn.Module) -> Tensor:
        return (layer.get_parameter("bias") * _WEIGHT * _ACTIVATION).round().int()

    vectors = (network.vectors * _ACTIVATION).round().to(torch.int8)
    by_word, by_affix, by_clue = vectors.tensor_split([len(words) + 1, len(words) + 1 + buckets])
    return Tagger(
        pack_spellings(words),
        word_vectors=by_word.clone(),
        affix_vectors=by_affix.clone(),
        clue_vectors=by_clue.clone(),
        layer_weights=torch.stack([weights(layer) for layer in network.layers]),
        # Half a step more turns the tagger's rounding down into rounding to the nearest.
        layer_biases=torch.stack([biases(layer) for layer in network.layers]) + _WEIGHT // 2,
        tag_weights=weights(network.output),
        tag_biases=biases(network.output),
    )
