"""The native engine's search against the NumPy path, which defines it."""

import copy
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from stsnn.search.index import Index
from tests.spelled import spelled_pairs

CONTENT = [
    "acme", "Acme", "ACME", "widget", "widgets", "wdiget", "cordless", "phone", "telephone",
    "system", "General", "Motors", "GM", "\nG.M.", "g", "m", "Mills", "Inc.", "ltd", "Co",
    "department", "dept", "international", "intl", "ii", "IV", "7", "7am", "12.5", "KX-TG6700B",
    "kxtg6700b", "café", "cafe", "Zürich", "東京", "naïve", "٣", "x_y", "o'neil", "(band)", ",",
    "-", "!", "colour", "color", "$37", "37.00", "e\u0301", "\x1c", "\t", "a",
]  # fmt: skip
FUNCTION = ["the", "of", "is", "a", "to", "in", "how", "do", "I", "my", "when", "does", "it", "and"]


def drawn(generator, count, share):
    """With about this share of function words, which decides the rule for a probability."""

    def text():
        size = generator.choice([0, 1, 2, 2, 3, 3, 4, 5, 8, 12] * 4 + [25, 90])
        kinds = generator.choices([FUNCTION, CONTENT], [share, 1 - share], k=size)
        words = [generator.choice(kind) for kind in kinds]
        if generator.random() < 0.8:
            words = [word for word in words if word.isascii()]
        return " ".join(words)

    return [text() for _ in range(count)]


def numpy_path(index):
    assert index._native is not None
    other = Index.__new__(Index)
    other.__dict__.update(copy.copy(index.__dict__), _native=None)
    return other


def assert_same_hits(found, expected):
    assert sum(map(len, expected)) > 0
    for hits, wanted in zip(found, expected, strict=True):
        assert hits == [pytest.approx(hit, abs=2e-4) for hit in wanted]


@pytest.mark.parametrize("share", [0, 0.2, 0.6])
@pytest.mark.parametrize(("size", "most_exact"), [(3, 999), (100, 999), (600, 999), (600, 200)])
def test_hits_equal_those_of_the_numpy_path(native, monkeypatch, share, size, most_exact):
    monkeypatch.setattr("stsnn.search.contents.MOST_EXACT", most_exact)
    generator = random.Random(size + share)
    texts, queries = drawn(generator, size, share), drawn(generator, 60, share)
    pairs = spelled_pairs(size // 20, seed=size, max_phrases=2)
    texts += [left for left, _ in pairs]
    queries += [right for _, right in pairs] + texts[:5] + [text.upper() for text in texts[:5]]
    index = native.index(texts[::2])
    index.add(texts[1::2])
    index.remove(range(0, size // 10))
    for options in ({"top_k": 9}, {"top_k": 2, "min_score": 3}, {"equivalent": True}):
        expected = numpy_path(index).search(queries, **options)
        assert_same_hits(index.search(queries, **options), expected)


def test_small_namespaces_equal_those_of_the_numpy_path(native):
    generator = random.Random(0)
    texts, queries = drawn(generator, 300, 0.2), drawn(generator, 60, 0.2)
    index = native.index(texts, namespaces=generator.choices(range(5), [50, 9, 9, 3, 1], k=300))
    names = generator.choices(range(6), k=60)
    expected = numpy_path(index).search(queries, namespace=names)
    assert_same_hits(index.search(queries, namespace=names), expected)


@pytest.mark.parametrize(("limit", "value"), [("TEXTS", 1), ("TEXTS", 70), ("BYTES", 50_000)])
def test_no_hit_depends_on_which_texts_are_kept(native, monkeypatch, limit, value):
    generator = random.Random(0)
    texts, queries = drawn(generator, 300, 0.2), drawn(generator, 80, 0.2)
    expected = native.index(texts).search(queries)
    monkeypatch.setattr(f"stsnn.search.native_search._KEPT_{limit}", value)
    index = native.index(texts)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda query: index.search([query])[0], queries)) == expected
