"""A search in a namespace is held equal to a search in an index of that namespace alone."""

import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import stsnn
from stsnn.search.contents import Contents
from tests.search.test_index import FAQ, MANY, assert_same_hits, column
from tests.search.test_respellings import MILLS, MOTORS, SHORT

SIZES = {"large": 260, 7: 140, "7": 30, "": 2, None: 20}


@pytest.mark.parametrize("seed", range(2))
def test_each_namespace_is_as_an_index_of_its_own(native, monkeypatch, tmp_path, seed):
    monkeypatch.setattr("stsnn.search.contents.MOST_EXACT", 200)
    monkeypatch.setattr("stsnn.search.ranker._LEAST_DENSE", 500 * seed + 100)
    monkeypatch.setattr("stsnn.search.searcher._PAIRS_AT_ONCE", 1000)
    random = np.random.default_rng(seed)
    names = random.permutation(np.array(list(SIZES), object).repeat(list(SIZES.values())))
    texts = random.choice(np.array(["", *MANY[:300]], object), len(names))
    ids = np.array([f"t{n}" for n in range(len(names))])
    queries = ["", *MANY[:3], MANY[4].upper() + "!", MANY[-1]]
    index, alone = native.index([]), {name: native.index([]) for name in SIZES}

    def add(rows):
        is_named = np.array([name is not None for name in names[rows]])
        index.add(texts[rows[is_named]], ids[rows[is_named]], namespaces=names[rows[is_named]])
        index.add(texts[rows[~is_named]], ids[rows[~is_named]])
        for name, own in alone.items():
            own.add(*(part[rows[names[rows] == name]] for part in (texts, ids)))

    def remove(rows):
        index.remove(ids[rows])
        for name, own in alone.items():
            own.remove(ids[rows[names[rows] == name]])

    def check(index):
        named = [name for name in SIZES if name is not None]
        for options in ({"top_k": 3}, {"equivalent": True}):
            expected = {name: own.search(queries, **options) for name, own in alone.items()}
            assert_same_hits(index.search(queries, **options), expected[None])
            mixed = np.repeat(queries, len(named))
            found = index.search(mixed, namespace=named * len(queries), **options)
            for place, name in enumerate(named):
                assert_same_hits(found[place :: len(named)], expected[name])

    add(np.arange(100))
    add(np.arange(100, 420))
    assert [name for name, x in index._contents.namespaces.items() if x.trained_for] == ["large"]
    check(index)
    remove(np.arange(0, 420, 13))
    check(index)
    index.save(tmp_path)
    index = stsnn.load_index(tmp_path, "cpu")
    check(index)
    add(np.arange(420, len(names)))
    remove(np.arange(1, 420, 13))
    check(pickle.loads(pickle.dumps(index)))


@pytest.mark.both_engines
def test_copies_in_other_namespaces_crowd_out_nothing(default):
    index = default.index([FAQ[1]] * 200, namespaces="theirs")
    index.add([*MANY[:150], FAQ[1].lower()], namespaces="ours")
    found = index.search([FAQ[1]] * 3, 1, equivalent=True, namespace=["ours", "nobody", "theirs"])
    assert column(found, "corpus_id") == [[350], [], [0]]
    assert index.search([FAQ[1]], None) == [[]]


def test_a_short_form_is_ambiguous_only_within_a_namespace(native):
    index = native.index([MOTORS, MILLS] * 2, namespaces=["a", "b", "both", "both"])
    found = index.search([SHORT] * 3, equivalent=True, namespace=["both", "b", "a"])
    assert column(found, "text") == [[], [MILLS], [MOTORS]]


def test_the_rows_of_a_failed_add_do_not_pass_to_another_namespace(native, monkeypatch):
    monkeypatch.setattr("stsnn.search.contents.MOST_EXACT", 130)
    index, added = native.index(MANY[:140], namespaces="a"), Contents.added

    def failing(*arguments):
        added(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Contents, "added", failing)
        with pytest.raises(KeyboardInterrupt):
            index.add(FAQ[:1], namespaces="a")
    index.add(FAQ[:1], namespaces="b")
    ours, theirs = column(index.search(FAQ[:1] * 2, namespace=["a", "b"]), "corpus_id")
    assert (max(ours) < 140, theirs) == (True, [140])


def test_many_namespaces_share_their_files_and_an_emptied_one_is_gone(native, tmp_path):
    index = native.index([*MANY[:300], ""], namespaces=[*range(299), "a leaver", "blank"])
    index.remove([299])
    index.save(tmp_path)
    files = [path for path in tmp_path.iterdir() if ".model." not in path.name]
    assert len(files) < 25
    assert not any(b"a leaver" in path.read_bytes() for path in files)
    index = stsnn.load_index(tmp_path)
    index.add(FAQ[:2], namespaces=["blank", "a leaver"])
    found = index.search(["shop"] * 301, namespace=[*range(299), "blank", "a leaver"])
    assert column(found, "corpus_id") == [[row] for row in [*range(299), 301, 302]]


@pytest.mark.parametrize("form", [np.array, pd.Series, pd.Categorical, pa.array, iter])
def test_names_come_as_any_column(native, form):
    index = native.index(FAQ[:2], namespaces=form([5, 6]))
    assert column(index.search(["shop"], namespace=np.int64(6)), "id") == [[1]]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["a"], "one namespace, or 2: .* not 1"),
        (["a", None], "row 1: a namespace is a string or an integer, not None"),
        (pd.Series([float("nan"), 1]), "row 0: .* not nan"),
        ({"a", "b"}, "not set"),
        (True, "not bool"),
    ],
)
def test_bad_names_are_refused(native, names, message):
    index = native.index([])
    with pytest.raises(stsnn.InputError, match=message):
        index.add(FAQ[:2], namespaces=names)
    with pytest.raises(stsnn.InputError, match=message):
        index.search(FAQ[:2], namespace=names)
    assert len(index) == 0
