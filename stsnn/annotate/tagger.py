"""A small convolutional part-of-speech tagger."""

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.annotate import tagger_features
from stsnn.stored import StoredModule
from stsnn.tables.vocabulary import Vocabulary
from stsnn.text.lexicon import Lexicon
from stsnn.text.splitting import SplitText


class Tagger(StoredModule):
    """Sums vectors for a word, its affixes, shape and next mark, then mixes in its neighbours.

    Every weight and activation is a small whole number, held in floats, and no sum reaches 2^24.
    The arithmetic is therefore exact in any order, and a near tie between two tags falls the same
    way for every batch and device.
    """

    word_vectors: Tensor  # (words + 1, width) int8: the last is for unknown words
    affix_vectors: Tensor  # (buckets, width) int8
    clue_vectors: Tensor  # (shapes + marks, width) int8; the name is a stored key
    layer_weights: Tensor  # (layers, 3 * width, width) int8, in 128ths
    layer_biases: Tensor  # (layers, width) int32
    tag_weights: Tensor  # (width, tags) int8
    tag_biases: Tensor  # (tags,) int32

    def __init__(self, spellings: Tensor, **weights: Tensor) -> None:
        super().__init__()
        self.vocabulary = Vocabulary(spellings)
        for name in Tagger.__annotations__:
            self.register_buffer(name, weights[name])

    def forward(self, text: SplitText, lexicon: Lexicon, ids: Tensor) -> Tensor:
        """Each word's tag: (words,)."""
        if ids.size(0) == 0:
            return ids.long()
        affixes = tagger_features.affix_buckets(lexicon, self.affix_vectors.size(0))
        by_id = functional.embedding_bag(affixes, self.affix_vectors.float(), mode="sum")
        by_id = by_id + self.word_vectors[self.vocabulary(lexicon.hashes)]
        vectors = torch.cat([self.clue_vectors.float(), by_id])
        own = ids.unsqueeze(1) + self.clue_vectors.size(0)
        rows = torch.cat([tagger_features.shapes_and_marks(text), own], 1)  # (words, 3)
        starts_text = tagger_features.text_starts(text.words.word_offsets, ids.size(0))

        # Blocks that fit the cache, each with as many words on either side as the layers reach.
        block, reach = 1 << 20 if ids.is_cuda else 1 << 12, self.layer_weights.size(0)
        tags: list[Tensor] = []
        for start in range(0, ids.size(0), block):
            low, high = max(0, start - reach), start + block + reach
            inputs = functional.embedding_bag(rows[low:high], vectors, mode="sum")
            scores = self._tag_scores(inputs, starts_text[low:high])
            tags.append(scores[start - low : start - low + block].argmax(1))
        return torch.cat(tags)

    def _tag_scores(self, inputs: Tensor, starts_text: Tensor) -> Tensor:
        hidden = inputs.clamp_(-127, 127)  # (words, width)
        window = tagger_features.neighbours(starts_text)
        for layer in range(self.layer_weights.size(0)):
            seen = functional.embedding(window, functional.pad(hidden, [0, 0, 1, 0])).flatten(1)
            mixed = torch.addmm(
                self.layer_biases[layer].float(), seen, self.layer_weights[layer].float()
            )
            hidden = mixed.relu_().div_(128).floor_().add_(hidden).clamp_(max=127)
        return torch.addmm(self.tag_biases.float(), hidden, self.tag_weights.float())
