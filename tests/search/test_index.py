import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from random import Random

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import stsnn
from stsnn.search.neighbours import ApproximateNeighbours
from tests.engines import both_engines, cut_chunks, require
from tests.helpers import EDGE_PAIRS, needs_cuda, random_pairs

pytestmark = both_engines

FAQ = [
    "How do I reset my password?",
    "When does the shop open?",
    "",
    "Do you deliver on Sundays?",
    "Can I return an item without a receipt?",
]
MANY = list(dict.fromkeys(filter(None, (text for pair in random_pairs(400) for text in pair))))


def column(found, key):
    return [[hit[key] for hit in hits] for hits in found]


def assert_same_hits(found, expected, atol=1e-4):
    assert column(found, "id") == column(expected, "id")
    for key in ("score", "relevance", "probability"):
        assert_allclose(*(np.concatenate(column(x, key)) for x in (found, expected)), atol=atol)


def test_hits_have_the_models_scores_and_fall_in_relevance(shipped, monkeypatch):
    cut_chunks(monkeypatch, 2000)
    domain, queries = next(iter(shipped.domains), None), ["When is the store open?", FAQ[3], "x"]
    texts = FAQ + [text for pair in EDGE_PAIRS for text in pair]
    found = shipped.index(pd.Series(texts), domain=domain).search(queries, top_k=4)
    assert [hits[0]["corpus_id"] for hits in found[:2]] == [1, 3]
    for query, hits in zip(queries, found, strict=True):
        assert [list(hit) for hit in hits] == [
            ["corpus_id", "id", "text", "score", "relevance", "probability"]
        ] * 4
        assert all(hit["text"] == texts[hit["corpus_id"]] == texts[hit["id"]] for hit in hits)
        expected = shipped.predict([(query, hit["text"]) for hit in hits], domain=domain)
        assert_allclose([hit["score"] for hit in hits], expected, atol=1e-4)
        relevance = [hit["relevance"] for hit in hits]
        assert relevance == sorted(relevance, reverse=True)
        assert 0 <= relevance[-1] <= relevance[0] <= 1


def test_a_rare_code_settles_it_however_it_is_written(default):
    titles = [f"Acme cordless phone system QZ-RW{number}B" for number in range(4100, 4400)]
    index = default.index([*titles, "qzrw5210b handset, black"])
    found = index.search(["Acme cordless phone system QZ-RW5210B", "phone qzrw4277b"], top_k=1)
    assert column(found, "corpus_id") == [[300], [177]]


def test_a_querys_hits_do_not_depend_on_the_other_queries(default, monkeypatch):
    index, queries = default.index(MANY[20:]), ["", *MANY[:4]]
    expected = [index.search([query], 3)[0] for query in queries]
    assert_same_hits(index.search(queries, 3), expected)
    monkeypatch.setattr("stsnn.search.searcher._PAIRS_AT_ONCE", 128)
    assert_same_hits(index.search(queries, 3), expected)


def test_both_engines_give_the_same_hits(native, tensor):
    found = [scorer.index(MANY[9:]).search(MANY[:9], top_k=1) for scorer in (native, tensor)]
    assert_same_hits(*found, atol=1e-3)
    assert_allclose(native.encode(MANY), tensor.encode(MANY), atol=1e-4)


def test_min_score_and_equivalent_leave_hits_out(default):
    index = default.index(["Is the shop open at 7 pm?", "Is the wi-fi on?", *FAQ])
    queries = ["Is the shop open at 7 am?", "is the wifi on", "Volcanoes erupt."]
    assert column(index.search(queries, min_score=4), "id") == [[0], [1], []]
    assert column(index.search(queries, equivalent=True), "id") == [[], [1], []]


def test_empty_things_and_a_large_top_k(default):
    index = default.index([])
    assert (len(index), index.search(["a"]), index.search([])) == (0, [[]], [])
    index.add(FAQ)
    assert len(index) == 5
    assert [len(hits) for hits in index.search(["", "shop", " "], top_k=99)] == [0, 4, 0]
    assert len(index.search(["shop"], top_k=None)[0]) == 4
    index.remove(range(5))
    assert (len(index), index.search(["shop"])) == (0, [[]])


def test_adding_and_removing_give_the_index_of_what_is_left(default):
    ids, queries = [f"t{n}" for n in range(300)], MANY[-5:]
    index = default.index(MANY[:100], ids[:100])
    index.remove(ids[:60])
    for start in range(100, 300, 50):
        index.add(MANY[start : start + 50], np.array(ids[start : start + 50]))
    index.remove(ids[280:])
    found = index.search(queries, 3)
    assert len(index) == 220
    assert_same_hits(found, default.index(MANY[60:280], ids[60:280]).search(queries, 3))
    assert all(hit["id"] == ids[hit["corpus_id"]] for hits in found for hit in hits)


@pytest.mark.parametrize("seed", range(4))
def test_compaction_bounds_the_rows_and_keeps_every_id(native, monkeypatch, seed):
    monkeypatch.setattr("stsnn.search.index._SPARE_ROWS", 5)
    generator, index, held, added = Random(seed), native.index([]), {}, 0
    for turn in range(40):
        places = range(added, added := added + generator.randint(1, 9))
        given = [generator.choice([f"t{at}", -at - 1]) for at in places] if turn % 3 else None
        names = generator.choices("ab", k=len(places))
        index.add([MANY[at] for at in places], given, namespaces=names)
        held |= dict(zip(given or places, zip(places, names, strict=True), strict=True))
        gone = generator.sample(list(held), max(0, len(held) - generator.choice([0, 4, 9, 9, 9])))
        index.remove(gone)
        for own in gone:
            del held[own]
            with pytest.raises(stsnn.InputError, match="no id"):
                index.remove([own])
        if turn == 25:
            index = pickle.loads(pickle.dumps(index))
        assert len(index) == len(held)
        assert len(index._contents.rows) <= 4 * len(held) + 5
        texts, names = [MANY[at] for at, _ in held.values()], [name for _, name in held.values()]
        found = index.search(MANY[:2], None, namespace=["a", "b"])
        assert all(held[hit["id"]][0] == hit["corpus_id"] for hits in found for hit in hits)
        if held:
            fresh = native.index(texts, list(held), namespaces=names)
            assert_same_hits(found, fresh.search(MANY[:2], None, namespace=["a", "b"]))


def test_a_removed_id_is_free_again_but_its_position_is_not(default):
    index = default.index(FAQ[:2], ["a", 7])
    index.remove([7])
    index.add([FAQ[3]], [7])
    index.add([FAQ[4]])
    found = index.search(FAQ[3:], 1)
    assert (column(found, "id"), column(found, "corpus_id")) == ([[7], [3]], [[2], [3]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda index: index.add(["x", "y"], ["c", "c"]), "row 1: the id 'c' repeats"),
        (lambda index: index.add(["x", "y"], ["c", "a"]), "row 1: the index has the id 'a'"),
        (lambda index: index.add(["x", "y"]), "row 1: its position, 3, is another text's id"),
        (lambda index: index.add(["x", "y"], ["c"]), "2 texts but 1 ids"),
        (lambda index: index.add(["x"], [None]), "row 0: an id is a string or an integer"),
        (lambda index: index.add(["x", None], "cd"), "row 1: the text is missing"),
        (lambda index: index.add(["x" * 9000], ["c"]), "row 0: .* over the limit"),
        (lambda index: index.remove(["a", "z"]), "no id 'z'; nothing was removed"),
        (lambda index: index.remove([0]), "no id 0"),
        (lambda index: index.remove("a"), "a sequence of ids, not str"),
        (lambda index: index.search("shop"), "a sequence of strings, not str"),
        (lambda index: index.search([None]), "row 0: the query is missing"),
        (lambda index: index.search(["x"], top_k=0), "top_k must be a positive"),
        (lambda index: index.search(["x"], min_score=float("nan")), "min_score must be a number"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(native, call, message):
    index = native.index(FAQ[:2], ["a", 3])
    before = index.search(["shop"])
    with pytest.raises(stsnn.InputError, match=message):
        call(index)
    assert (len(index), index.search(["shop"])) == (2, before)


def test_a_growing_index_moves_to_approximate_neighbours(default, monkeypatch):
    queries, expected = MANY[-20:], default.index(MANY[:700])
    monkeypatch.setattr("stsnn.search.contents.MOST_EXACT", 150)
    index = default.index(MANY[:140])
    for part in (MANY[140:160], MANY[160:700]):
        index.add(part)
        assert isinstance(index._contents.namespaces[None].neighbours, ApproximateNeighbours)
    assert index._contents.namespaces[None].trained_for == 700
    for each in (index, expected):
        each.remove(range(0, 700, 2))
    assert_same_hits(index.search(queries, 1), [h[:1] for h in expected.search(queries, None)])


@pytest.mark.parametrize("others", [0, 1, 4, 300])
def test_a_text_with_very_many_copies_is_found(native, others):
    texts = [FAQ[1], *MANY[:others]]
    index = native.index(texts[:5] * (34_000 // len(texts[:5])) + texts)
    found = index.search(["When is the store open?", *texts], top_k=1)
    assert column(found, "text")[0] == [FAQ[1]]
    assert column(found, "score")[1:] == [[5]] * len(texts)


def test_threads_search_while_another_changes_the_index(default):
    index = default.index(MANY[:200])

    def change():
        for start in range(200, 400, 20):
            index.add(MANY[start : start + 20])
            index.remove(range(start - 100, start - 80))

    with ThreadPoolExecutor(4) as pool:
        changed = pool.submit(change)
        found = list(pool.map(lambda row: index.search([MANY[row]], 2)[0], range(40)))
    changed.result()
    assert len(index) == 200
    assert all(hit["text"] == MANY[hit["corpus_id"]] for hits in found for hit in hits)
    assert all(hits[0]["score"] == 5 for hits in found)


@pytest.mark.parametrize("most_exact", [150, 1000])
def test_a_pickled_index_is_an_equal_one_of_its_own(default, most_exact, monkeypatch):
    monkeypatch.setattr("stsnn.search.contents.MOST_EXACT", most_exact)
    index = default.index(MANY[:200], [f"t{n}" for n in range(200)])
    index.remove(["t0"])
    expected, copied = index.search(MANY[:3]), pickle.loads(pickle.dumps(index))
    assert (repr(copied), copied.search(MANY[:3])) == (repr(index), expected)
    copied.add(MANY[:1], ["t0"])
    assert copied.search(MANY[:1])[0][0]["id"] == "t0"
    assert index.search(MANY[:3]) == expected


def test_an_index_does_not_follow_changes_to_the_module():
    scorer, pair = stsnn.load(device="cpu", engine="tensor"), ("When is the store open?", FAQ[1])
    index = scorer.index(FAQ)
    before, score = index.search(pair[:1]), scorer.score(*pair)
    for parameter in scorer.module.head.parameters():
        parameter.data.mul_(0.5)
    assert scorer.score(*pair) != pytest.approx(score, abs=0.01)
    assert index.search(pair[:1]) == before


def test_a_narrow_numpy_top_k_does_not_overflow(native):
    top_k = np.int8(100)
    assert len(native.index(MANY).search(MANY[:1], top_k)[0]) == 100
    assert native.rank(MANY[0], MANY, top_k) == native.rank(MANY[0], MANY, 100)


def test_encode_gives_unit_vectors_and_zeros_for_an_empty_text(shipped):
    vectors = shipped.encode([*FAQ, "When is the store open?", "zorblat"])
    assert vectors.dtype == np.float32
    assert_allclose(np.linalg.norm(vectors, axis=1), [1, 1, 0, 1, 1, 1, 1], atol=1e-5)
    assert (vectors[:5] @ vectors[5]).argmax() == 1
    assert shipped.encode([]).shape == (0, vectors.shape[1])


def test_a_native_index_does_not_import_torch(tmp_path):
    require("native")
    code = (
        "import sys, stsnn; stsnn.load(device='cpu').index(['a cat']).save(sys.argv[1]);"
        "assert stsnn.load_index(sys.argv[1], 'cpu').search(['cats'])[0];"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path], check=True)


@needs_cuda
def test_cuda_gives_the_same_hits(tensor, tmp_path):
    index, expected = stsnn.load(device="cuda").index(MANY[9:]), tensor.index(MANY[9:])
    index.save(tmp_path)
    for each in (index, stsnn.load_index(tmp_path, "cuda")):
        assert_same_hits(each.search(MANY[:9], 1), expected.search(MANY[:9], 1), atol=1e-3)
