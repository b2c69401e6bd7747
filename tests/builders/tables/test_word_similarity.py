"""Counts and word similarities, held equal to their definitions in plain Python."""

import collections
import itertools
import math
import random
import statistics

import pytest
import torch

from stsnn.builders.tables import counting, word_similarity
from stsnn.builders.tables.counting import Corpus, count_together
from tests.helpers import make_tokenizer
from tests.reference import tables as oracles

WORDS = [f"w{number}" for number in range(12)]
GENERATOR = random.Random(0)
LINES = [GENERATOR.choices(WORDS, range(1, 13), k=GENERATOR.randint(0, 7)) for _ in range(60)]
WINDOW = 2
TOGETHER = collections.Counter(
    (line[i], line[j])
    for line in LINES
    for i, j in itertools.permutations(range(len(line)), 2)
    if abs(i - j) <= WINDOW
)


@pytest.fixture
def counts(tmp_path, monkeypatch):
    monkeypatch.setattr(counting, "_BLOCK_CHARACTERS", 100)
    paths = [tmp_path / "one.txt", tmp_path / "two.txt"]
    for path, lines in zip(paths, (LINES[:25], [*LINES[25:], ["rare"]]), strict=True):
        path.write_bytes("\r\n".join(" ".join(line).upper() for line in lines).encode("utf-8-sig"))
    return count_together(Corpus(paths, make_tokenizer()), size=100, min_count=2, window=WINDOW)


def scaled(values):
    low, high = min(values.values()), max(values.values())
    return {pair: (value - low) / (high - low) for pair, value in values.items()}


def assert_table_holds(words, matrix, expected):
    table = oracles.WordPairs(word_similarity.pair_table(words, matrix))
    for pair in itertools.combinations(words, 2):
        assert table.similarity(*pair) == pytest.approx(expected.get(pair, 0), abs=0.51 / 255), pair


def test_counts_stream_across_blocks_and_files(counts):
    assert sorted(counts.words) == sorted(WORDS)
    expected = [[TOGETHER[first, second] for second in counts.words] for first in counts.words]
    assert counts.together.toarray().tolist() == expected


@pytest.mark.parametrize(("alpha", "min_count"), [(1, 1), (0.8, 1), (0.8, 5)])
def test_pmi_is_equation_1_over_the_commonest_pairs(counts, alpha, min_count):
    total = TOGETHER.total()
    p = {word: sum(TOGETHER[word, other] for other in WORDS) / total for word in WORDS}
    values = {}
    for i, j in itertools.combinations(counts.words, 2):
        if TOGETHER[i, j] >= min_count:
            both = TOGETHER[i, j] / total
            values[i, j] = (
                math.log(both / (p[i] ** alpha * p[j])) + math.log(both / (p[i] * p[j] ** alpha))
            ) / 2
    matrix = word_similarity.pmi_matrix(counts, alpha, max_pairs=len(values))
    assert_table_holds(counts.words, matrix, scaled(values))


def test_context_similarity_is_the_cosine_of_binary_vectors(counts):
    table = oracles.Contexts(word_similarity.context_table(counts, contexts=10))
    seen = {word: {other for other in counts.words[:10] if TOGETHER[word, other]} for word in WORDS}
    for first, second in itertools.combinations(WORDS, 2):
        size = math.sqrt(len(seen[first]) * len(seen[second]))
        assert table.similarity(first, second) == pytest.approx(
            len(seen[first] & seen[second]) / size
        )


@pytest.mark.parametrize("keep", [3, 99])
@pytest.mark.parametrize("metric", word_similarity.NETWORK_METRICS)
def test_network_metrics_follow_their_definitions(metric, keep):
    noise = torch.rand(12, 12, generator=torch.Generator().manual_seed(0))
    base = ((noise + noise.T) / 2).fill_diagonal_(1).tolist()

    def seen_from(i, j):
        neighbours = sorted(set(range(12)) - {i}, key=base[i].__getitem__)[-4:]
        if metric == "maximum-sense":
            return max(base[j][x] for x in neighbours if x != j)
        return statistics.correlation(*([base[word][x] for x in neighbours] for word in (i, j)))

    expected = {}
    for i in range(12):
        scores = {j: max(seen_from(i, j), seen_from(j, i)) for j in range(12) if j != i}
        best = torch.tensor([scores.get(j, -2) for j in range(12)]).topk(min(keep, 11)).indices
        expected |= {(WORDS[min(i, j)], WORDS[max(i, j)]): scores[j] for j in best.tolist()}
    matrix = word_similarity.network_matrix(torch.tensor(base), metric, neighbours=4, keep=keep)
    assert_table_holds(WORDS, matrix, scaled(expected))
