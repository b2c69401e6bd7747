"""The weights of the two small networks that look at one word and its partner at a time."""

import torch
from torch import Tensor, nn

from stsnn.stored import Trainable
from stsnn.tables.base import Entries, Table, plain_entries
from stsnn.tables.products import dense
from stsnn.tables.vocabulary import Vocabulary
from stsnn.text.lexicon import Lexicon


class WordNetworkWeights(Table):
    """For the `word_network` feature: a narrow vector for each common word, and two layers."""

    def __init__(
        self,
        spellings: Tensor,
        vectors: Tensor,  # (words + 1, dimensions): the last is for every other word
        hidden_weights: Tensor,  # (units, the feature's inputs + 2 * dimensions)
        hidden_biases: Tensor,  # (units,)
        output_weights: Tensor,  # (4, units)
        output_biases: Tensor,  # (4,)
    ) -> None:
        super().__init__(["word_network"])
        self.vocabulary = Vocabulary(spellings)
        self.vectors = nn.Parameter(vectors)
        self.hidden_weights = nn.Parameter(hidden_weights)
        self.hidden_biases = nn.Parameter(hidden_biases)
        self.output_weights = nn.Parameter(output_weights)
        self.output_biases = nn.Parameter(output_biases)
        self.requires_grad_(False)

    def trainable(self) -> Trainable:
        return {"word_network": list(self.parameters())}

    def forward(self, lexicon: Lexicon) -> Entries:
        """`details` start with the hidden layer's share of the vectors, worked out once a word.

        That is (2 * ids, units): for each id as the word, with the bias, and then as the partner.
        """
        rows = self.vocabulary(lexicon.hashes)
        vectors, size = self.vectors[rows], self.vectors.size(1)
        weights, biases = self.hidden_weights.t(), self.hidden_biases
        as_word = dense(vectors, weights[-2 * size : -size], biases)
        as_partner = dense(vectors, weights[-size:], torch.zeros_like(biases))
        details = [
            torch.cat([as_word, as_partner]),
            weights[: -2 * size].contiguous(),
            self.output_weights,
            self.output_biases,
        ]
        return plain_entries(rows, lexicon, details)


class WordCosts(Table):
    """For equivalence: what a difference at one word costs. Classes are those of `Spellings`."""

    class_vectors: Tensor  # (classes, dimensions)
    hidden_weights: Tensor  # (equivalence's inputs + 4 * dimensions, units)
    hidden_biases: Tensor  # (units,)
    output_weights: Tensor  # (units,)
    output_biases: Tensor  # (1,)

    def __init__(self, **weights: Tensor) -> None:
        super().__init__(["word_costs"])
        for name in WordCosts.__annotations__:
            self.register_buffer(name, weights[name])

    def forward(self, lexicon: Lexicon) -> Entries:
        details = [
            self.class_vectors,
            self.hidden_weights,
            self.hidden_biases,
            self.output_weights,
            self.output_biases,
        ]
        return plain_entries(torch.full_like(lexicon.hashes, -1), lexicon, details)
