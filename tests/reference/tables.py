"""The tables in plain Python, with unbounded integers for the hashes."""

import functools
import math
import re
from statistics import fmean, harmonic_mean

import numpy as np

from stsnn.tables import cue_flags, spelling_flags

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
    @functools.cached_property
    def cells(self):
        stored = {name: tensor.tolist() for name, tensor in self.module.stored_tensors().items()}
        rows = [row for row, size in enumerate(stored["row_sizes"]) for _ in range(size)]
        return dict(zip(zip(rows, stored["columns"], strict=True), stored["levels"], strict=True))

    def listed(self, first, second):
        """Unlike `similarity`, 0 for a word with itself."""
        return 0.0 if first == second else self.similarity(first, second)

    def _of_rows(self, row, column):
        return self.cells.get((row, column), 0) / 255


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

    def _similarity(self, first, second):
        if first == second and first in self.rows and "composite" in self.measure:
            return self._of_rows(self.rows[first], self.rows[first])
        return super()._similarity(first, second)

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
        strict = similarity * float(np.interp(similarity, [0.69, 0.71], [0, 1]))
        value = {
            "similarity": similarity,
            "strict": strict,
            "composite": similarity,
            "strict_composite": strict,
            "full_angle": 1 - distances[0] / math.pi,
            "rank": 1 - distances[3] / math.log(len(self.rows)),
            "angle": 1 - distances[0] / (math.pi / 2),
        }
        return max(0, value[self.measure])


class WordNet(Table):
    def __init__(self, module, measure="similarity"):
        super().__init__(module, measure)
        self.ancestors = functools.cache(self._ancestors)

    def _similarity(self, first, second):
        if first == second and first not in self.rows:
            return float(self.measure.endswith("_or_same"))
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
            values.append(by_measure[self.measure.removesuffix("_or_same")])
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
        return 1.0 if first == second else max(0.0, min(1.0, self.cosine(first, second)))

    def cosine(self, first, second):
        return cosine(self.vector(first), self.vector(second))


class ContextualVectors(WordVectors):
    def __init__(self, module, measure="similarity"):
        super().__init__(module, measure)
        self.stored = {name: tensor.tolist() for name, tensor in module.stored_tensors().items()}

    def sentence_vector(self, words):
        if not words:
            return []
        stored = self.stored
        vectors, weights = [self.vector(word) for word in words], list(map(self.weight, words))
        plain = weighted_sum(vectors, weights)[: len(stored["sum_weights"])]
        shared = self._product([value / math.hypot(*plain) for value in plain], "sum")
        classes = [0, *(stored["window_classes"][self.rows.get(word, -1)] for word in words), 0]
        hidden = []
        for at in range(len(words)):
            rows = [stored["window_rows"][3 * classes[at + slot] + slot] for slot in range(3)]
            columns = zip(*rows, shared, stored["window_biases"], strict=True)
            hidden.append([max(0, sum(column)) for column in columns])
            weights[at] *= 2 / (1 + math.exp(-np.dot(hidden[at], stored["gate_weights"])))
        added = self._product(weighted_sum(hidden, weights), "output")
        return weighted_sum([*vectors, added], [*weights, 1])

    def _product(self, vector, name):
        scales = zip(vector, self.stored[f"{name}_scales"], strict=True)
        return weighted_sum(self.stored[f"{name}_weights"], [a * b for a, b in scales])


class IntegerVectors(WordVectors):
    """In float32, step by step, as the table promises the same bits on every engine."""

    def _vector(self, word):
        if word in self.rows:
            vector = self.module.vectors[self.rows[word]].tolist()
        else:
            rows = buckets(word, len(self.module.piece_vectors))
            vector = weighted_sum(self.module.piece_vectors[rows].tolist(), [1] * len(rows))
        largest = np.float32(max(1e-12, *map(abs, vector)))
        return [round(np.float32(value) / largest * np.float32(127)) for value in vector]

    def cosine(self, first, second):
        ours, theirs = self.vector(first), self.vector(second)
        if not any(ours) or not any(theirs):
            return 0.0
        a, b = (np.float32(1) / np.sqrt(np.float32(np.dot(v, v))) for v in (ours, theirs))
        scale = np.float32(self.module.unknown_scale.item())
        a, b = (
            own if word in self.rows else own * scale for own, word in ((a, first), (b, second))
        )
        return float(np.float32(np.dot(ours, theirs)) * (a * b))


class Network:
    """One hidden layer. `hidden_weights` has a row for each unit."""

    def __init__(self, module, hidden_weights):
        self.hidden = hidden_weights.double().numpy(), module.hidden_biases.double().numpy()
        self.output = module.output_weights.double().numpy(), module.output_biases.double().numpy()

    def __call__(self, inputs):
        hidden = np.maximum(0, self.hidden[0] @ np.array(inputs, float) + self.hidden[1])
        return (self.output[0] @ hidden + self.output[1]).tolist()


def softplus(value):
    return float(np.logaddexp(0, value))


class WordNetworkWeights(Table):
    def __init__(self, module, measure="word_network"):
        super().__init__(module, measure)
        self.outputs = Network(module, module.hidden_weights)

    def vector(self, word):
        return self.module.vectors[self.rows.get(word, -1)].tolist()


class WordCosts:
    def __init__(self, module):
        self.vectors = module.class_vectors.tolist()
        self.outputs = Network(module, module.hidden_weights.t())

    def cost(self, inputs, classes):
        return softplus(*self.outputs([*inputs, *(x for at in classes for x in self.vectors[at])]))


class Spellings:
    def __init__(self, module):
        self.synonyms = WordPairs(module.synonyms)
        words = list(self.synonyms.rows)
        self.stored_flags = dict(zip(words, module.flags.tolist(), strict=True))
        self.classes = dict(zip(words, module.classes.tolist(), strict=True))
        self.standards, self.lemmas = (
            {word: words[row] for word, row in zip(words, rows.tolist(), strict=True)}
            for rows in (module.standards, module.lemmas)
        )
        self.long_forms = {}
        for short, *rows in module.long_forms.tolist():
            form = [words[row] for row in rows if row >= 0]
            self.long_forms.setdefault(words[short], []).append(form)

    def flags(self, word):
        if word not in self.stored_flags:
            return spelling_flags.UNKNOWN | spelling_flags.SHORT | spelling_flags.INITIALS
        return self.stored_flags[word] | spelling_flags.LONG_FORM * (word in self.long_forms)

    def standard(self, word):
        return self.standards.get(word, word)

    def initial(self, word):
        return self.long_forms.get(word, [[word]])[0][0][0]

    def synonymy(self, first, second):
        return self.synonyms.listed(self.lemmas.get(first), self.lemmas.get(second))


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
