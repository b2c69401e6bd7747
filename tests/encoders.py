"""A tiny encoder for the logic, and MiniLM for real runs."""

import functools
import re
import zlib

import numpy as np
import pytest

from stsnn.errors import CheckpointError
from stsnn.runtime.encoders import Encoder

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


class StandIn:
    """The sum of a random vector for each word. Words in `synonyms` take another word's."""

    def __init__(self, seed=0, synonyms=None, offset=0.0):
        self.seed, self.synonyms, self.offset, self.calls = seed, synonyms or {}, offset, []

    @property
    def seen(self):
        return [text for call in self.calls for text in call]

    def encode(self, texts):
        self.calls.append(texts)
        return np.array([self._vector(text) for text in texts])

    def _vector(self, text):
        words = [self.synonyms.get(word, word) for word in re.findall(r"\w+|\S", text.lower())]
        total = sum(_word_vector(word, self.seed) * min(len(word), 5) for word in words)
        return 3 * (total / np.linalg.norm(total) + self.offset / 8)


@functools.cache
def _word_vector(word, seed):
    return np.random.default_rng([zlib.crc32(word.encode()), seed]).normal(size=64)


@functools.cache
def minilm():
    """Skips the test where it cannot be had."""
    pytest.importorskip("sentence_transformers")
    encoder = Encoder(MINILM)
    try:
        encoder.fingerprint()
    except CheckpointError as error:
        pytest.skip(f"needs MiniLM from the Hugging Face hub: {error}")
    return encoder
