"""The tables in plain Python, with unbounded integers for the hashes."""

import functools
import math

MASK = 2**64 - 1


def splitmix(value):
    value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9 & MASK
    value = (value ^ (value >> 27)) * 0x94D049BB133111EB & MASK
    return value ^ (value >> 31)


def signed(value):
    return value - 2**64 if value >= 2**63 else value


def word_hash(word):
    keys = (splitmix(n * 0x9E3779B97F4A7C15 & MASK) | 1 for n in range(1, len(word) + 1))
    return sum(key * ord(character) for key, character in zip(keys, word, strict=True)) & MASK


def buckets(word, count):
    marked = f" {word} "
    pieces = [marked[at : at + n] for n in (3, 4, 5) for at in range(len(marked) - n + 1)]
    return [signed(splitmix(word_hash(piece))) % count for piece in pieces]


def weighted_sum(vectors, weights):
    return [
        sum(weight * value for weight, value in zip(weights, column, strict=True))
        for column in zip(*vectors, strict=True)
    ]


def cosine(first, second):
    size = math.hypot(*first) * math.hypot(*second)
    return sum(a * b for a, b in zip(first, second, strict=True)) / size if size else 0.0


class Table:
    def __init__(self, module):
        self.module = module
        self.rows = {word: row for row, word in enumerate(module.vocabulary.words())}
        self.similarity = functools.cache(self._similarity)

    def weight(self, word):
        return 1.0

    def _similarity(self, first, second):
        if first == second or first not in self.rows or second not in self.rows:
            return float(first == second)
        return self._of_rows(*sorted([self.rows[first], self.rows[second]]))


class WordPairs(Table):
    def _of_rows(self, row, column):
        stored = {name: tensor.tolist() for name, tensor in self.module.stored_tensors().items()}
        rows = [row for row, size in enumerate(stored["row_sizes"]) for _ in range(size)]
        cells = dict(zip(zip(rows, stored["columns"], strict=True), stored["levels"], strict=True))
        return cells.get((row, column), 0) / 255


class Contexts(Table):
    def _of_rows(self, *rows):
        first, second = (int.from_bytes(self.module.bits[row].tolist(), "little") for row in rows)
        return (first & second).bit_count() / math.sqrt(first.bit_count() * second.bit_count())


class Affect(Table):
    def ratings(self, words):
        return [
            self.module.ratings[self.rows[word]].tolist() for word in words if word in self.rows
        ]


class WordVectors(Table):
    def __init__(self, module):
        super().__init__(module)
        self.vector = functools.cache(self._vector)

    def weight(self, word):
        return math.exp(self.module.log_weights[self.rows.get(word, -1)].item())

    def _vector(self, word):
        if word in self.rows:
            vector = self.module.vectors[self.rows[word]].tolist()
        else:
            rows = buckets(word, len(self.module.piece_vectors))
            vector = weighted_sum(
                self.module.piece_vectors[rows].tolist(), self.module.piece_weights[rows].tolist()
            )
        size = math.hypot(*vector)
        return [value / size for value in vector]

    def _similarity(self, first, second):
        return 1.0 if first == second else max(0.0, cosine(self.vector(first), self.vector(second)))
