"""The tables in plain Python, with unbounded integers for the hashes."""

import functools
import math
import re
from statistics import fmean, harmonic_mean

import numpy as np

from stsnn.tables import cue_flags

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
    def __init__(self, module, measure="similarity"):
        self.measure = measure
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


class Distributional(Table):
    def vector(self, word):
        if word not in self.rows:
            return [0.0] * self.module.vectors.size(1)
        vector = self.module.vectors[self.rows[word]].tolist()
        return [value / math.hypot(*vector) for value in vector]

    def distances(self, *rows):
        angle = math.acos(min(0.99999, cosine(*self.module.vectors[list(rows)].tolist())))
        forward, backward = (
            math.exp(np.interp(angle, self.module.rank_angles[row].tolist(), self.module.log_ranks))
            for row in rows
        )
        ranks = [forward, backward, fmean([forward, backward]), harmonic_mean([forward, backward])]
        return [angle, *map(math.log, ranks)]

    def _of_rows(self, *rows):
        distances = self.distances(*rows)
        *weights, bias = self.module.composite.tolist()
        similarity = min(1, max(0, bias + float(np.dot(weights, distances))))
        value = {
            "similarity": similarity,
            "strict": similarity * float(np.interp(similarity, [0.69, 0.71], [0, 1])),
            "rank": 1 - distances[3] / math.log(len(self.rows)),
            "angle": 1 - distances[0] / (math.pi / 2),
        }
        return max(0, value[self.measure])


class WordNet(Table):
    def __init__(self, module, measure="similarity"):
        super().__init__(module, measure)
        self.ancestors = functools.cache(self._ancestors)

    def _similarity(self, first, second):
        ours, theirs = self.ancestors(first), self.ancestors(second)
        values = [0]
        for synset in ours.keys() & theirs.keys():
            links, depth = ours[synset] + theirs[synset], int(self.module.depths[synset])
            lch = math.log(2 * int(self.module.taxonomy_depths[synset]) / (links + 1))
            by_measure = {
                "path": 1 / (links + 1),
                "wu_palmer": 2 * depth / (links + 2 * depth),
                "leacock_chodorow": lch / math.log(38),
            }
            values.append(by_measure[self.measure])
        return max(values)

    def _ancestors(self, word):
        graph, distances = self.module, {}

        def climb(synset, distance):
            distances[synset] = min(distance, distances.get(synset, distance))
            for parent in graph.parents[slice(*graph.parent_offsets[synset : synset + 2])].tolist():
                climb(parent, distance + 1)

        row = self.rows.get(word)
        if row is not None:
            for sense in graph.senses[slice(*graph.sense_offsets[row : row + 2])].tolist():
                climb(sense, 0)
                if graph.root_distances[sense]:
                    climb(0, int(graph.root_distances[sense]))
        return distances


class Affect(Table):
    def ratings(self, words):
        return [
            self.module.ratings[self.rows[word]].tolist() for word in words if word in self.rows
        ]


class WordVectors(Table):
    def __init__(self, module, measure="similarity"):
        super().__init__(module, measure)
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


class Cues:
    def __init__(self, module, measure="similarity"):
        self.module, self.antonyms = module, WordPairs(module.antonyms)

    def has(self, word, flag):
        if re.fullmatch("[0-9].*|[-.].+|.*[0-9]", word):
            return bool(flag & cue_flags.DIGITS)
        row = self.antonyms.rows.get(word)
        return row is not None and bool(self.module.flags[row] & flag)

    def value(self, word):
        if not self.has(word, cue_flags.DIGITS):
            return self.module.values[self.antonyms.rows[word]].item()
        plain = re.fullmatch("(-?[0-9]*[.:]?[0-9]+)[^0-9]*", word)
        if plain and len(word) <= 15:
            return float(plain[1].replace(":", "."))
        return word_hash(word) % 2**44 + 1e15
