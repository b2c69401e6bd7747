import itertools
import random

import numpy as np
import pytest

from stsnn.runtime.pairs import as_pairs
from stsnn.training.splitting import split_by_text, split_rows

generator = random.Random(0)
SHAPES = {
    "separate": ([(n, -n - 1) for n in range(100)], 80, 20),
    "a chain": ([(n, n + 1) for n in range(100)], 78, 19),
    "near misses": ([(n // 6, -generator.randrange(1, 300)) for n in range(600)], 250, 60),
    "all against all": (list(itertools.product(range(10), range(-30, 0))), 90, 22),
}


def split(rows, seed=0):
    return split_by_text(as_pairs([(str(a), str(b)) for a, b in rows]), 0.2, seed)


@pytest.mark.parametrize(("rows", "least_train", "least_held"), SHAPES.values(), ids=SHAPES)
def test_no_text_is_on_both_sides(rows, least_train, least_held):
    train, held_out = split(rows)
    assert not {text for row in train for text in rows[row]} & {
        text for row in held_out for text in rows[row]
    }
    assert len(train) >= least_train
    assert len(held_out) >= least_held


def test_only_a_query_of_all_pairs_is_shared():
    train, held_out = split([("query", n // 2) for n in range(100)])
    assert (len(train), len(held_out)) == (80, 20)
    assert not set(train // 2) & set(held_out // 2)


def test_copies_of_one_pair_are_split_by_row_and_the_seed_chooses():
    first, again, other = (split([("a", "b")] * 50, seed)[1].tolist() for seed in (1, 1, 2))
    assert len(first) == 10
    assert first == again != other


@pytest.mark.parametrize("shape", ["a chain", "near misses"])
def test_other_seeds_hold_out_other_rows_of_linked_pairs(shape):
    held_out = [split(SHAPES[shape][0], seed)[1] for seed in range(5)]
    assert len(set(itertools.chain(*held_out))) > 2 * max(map(len, held_out))


def test_five_folds_hold_out_each_separate_pair_once():
    held_out = [split(SHAPES["separate"][0], fold)[1] for fold in range(5)]
    assert sorted(itertools.chain(*held_out)) == list(range(100))


@pytest.mark.parametrize(("count", "expected"), [(0, 0), (7, 7), (50, 20)])
def test_only_free_rows_are_held_out(count, expected):
    is_free = np.arange(60) % 3 == 0
    train, held_out = split_rows(is_free, count, np.random.default_rng(0))
    assert is_free[held_out].sum() == len(held_out) == expected
    assert sorted([*train, *held_out]) == list(range(60))
