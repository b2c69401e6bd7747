"""Search tasks to train on: a collection, queries, and a key that a query shares with its match."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import cut_tree, ward
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from stsnn.builders.corpora.folder import CorpusFolder
from stsnn.builders.ranking.catalogues import listings, with_codes

Groups = list[list[str]]
Encode = Callable[[Sequence[str]], NDArray[np.float32]]

INTENTS = {"clinc150.pairs.tsv.gz": 150, "hwu64.pairs.tsv.gz": 64}
PARAPHRASES = [
    f"{name}.pairs.tsv.gz"
    for name in ("argkp", "sgd-x", "perspectrum", "coco", "tatoeba", "sgd", "e2e")
]
TITLES = ["products.txt.gz", "foods.txt.gz"]

_QUERIES = 600
_MOST_CLUSTERED = 2500


class Task(NamedTuple):
    name: str
    texts: list[str]
    keys: list[int]
    queries: list[str]
    query_keys: list[int]


def training_tasks(corpus: CorpusFolder, encode: Encode, seed: int) -> Iterator[Task]:
    generator = random.Random(seed)
    for name, count in INTENTS.items():
        intents = _clustered(_linked(corpus, name, generator)[:_MOST_CLUSTERED], count, encode)
        for examples in (1, 3, 10, 10, 20):
            yield _task(name, intents, examples, generator)
    for name in PARAPHRASES:
        groups = _linked(corpus, name, generator)
        yield _task(name, groups[:1000], 1, generator)
        if name.startswith(("sgd-x", "tatoeba")):
            yield _task(f"{name} with codes", with_codes(groups[:300], generator), 1, generator)
    for name in TITLES:
        titles = corpus.texts(name)
        for count, coded in ((100, 0.5), (1000, 0), (1000, 0.5), (1000, 0.9), (5000, 0.7)):
            pairs = [list(pair) for pair in listings(titles, count, coded, generator)]
            yield _task(f"{name}, {coded:.0%} with codes", pairs, 1, generator)


def _task(name: str, groups: Groups, examples: int, generator: random.Random) -> Task:
    """Up to `examples` texts of each group are the collection, and some others the queries."""
    held, asked = [], []
    for key, group in enumerate(groups):
        shuffled, cut = generator.sample(group, len(group)), min(examples, len(group) - 1)
        held += [(text, key) for text in shuffled[:cut]]
        asked += [(text, key) for text in shuffled[cut : cut + 10]]
    asked = generator.sample(asked, min(_QUERIES, len(asked)))
    return Task(
        name,
        [t for t, _ in held],
        [k for _, k in held],
        [t for t, _ in asked],
        [k for _, k in asked],
    )


def _linked(corpus: CorpusFolder, name: str, generator: random.Random) -> Groups:
    """The texts that a chain of pairs joins, in random order."""
    pairs = [pair[:2] for pair in corpus.pairs(name) if pair[0] != pair[1]]
    texts, places = np.unique(np.array(pairs, object).ravel(), return_inverse=True)
    links = coo_array((np.ones(len(pairs)), (places[::2], places[1::2])), shape=(len(texts),) * 2)
    groups = _grouped([[text] for text in texts], connected_components(links, directed=False)[1])
    return generator.sample(groups, len(groups))


def _clustered(groups: Groups, count: int, encode: Encode) -> Groups:
    """The files pair texts of one intent, but do not name it. Unjoined, most matches look wrong."""
    centres = np.stack([encode([group[side] for group in groups]) for side in (0, 1)]).mean(axis=0)
    centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    return _grouped(groups, cut_tree(ward(centres), count)[:, 0])


def _grouped(groups: Groups, labels: NDArray[np.int_]) -> Groups:
    joined: dict[int, list[str]] = defaultdict(list)
    for group, label in zip(groups, labels.tolist(), strict=True):
        joined[label] += group
    return list(joined.values())
