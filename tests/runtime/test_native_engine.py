"""The native engine against the tensor modules, which define the model."""

import dataclasses
import json
import random

import numpy as np
import pytest
from numpy.testing import assert_allclose

import stsnn
from scripts.accuracy.data import CASES
from stsnn.builders.assemble import parts_of, unfitted
from stsnn.builders.corpora.held_out import tab_separated
from stsnn.runtime.chunks import MAX_TEXT_BYTES
from stsnn.runtime.extension import extension
from stsnn.runtime.native_engine import NativeEngine
from stsnn.runtime.pairs import as_pairs
from stsnn.runtime.runner import Runner
from stsnn.storage.checkpoint import load_checkpoint, save_checkpoint
from tests.equivalence.test_cases import PARAGRAPH, REWORDED
from tests.helpers import EDGE_PAIRS, make_contextual_vectors, random_pairs, shuffled_pairs
from tests.spelled import GROUPS, phrase_pairs, spelled_pairs
from tests.storage.pin_model import EXPECTED, FOLDER
from tests.text.test_signs import seeded_texts

TOLERANCE = 1e-3
WORDS = " ".join([PARAGRAPH, REWORDED, *map(" ".join, GROUPS)]).replace(".", "").split()
# Where a draw of code points ends, so that each script and plane gets its share
UNICODE_ENDS = [0x80, 0x80, 0x250, 0x370, 0x1000, 0x2100, 0x3400, 0x10000, 0x20000, 0x110000]


def edited(parts, others, generator):
    """A copy with a few parts replaced, lost, added or moved."""
    parts = list(parts)
    for _ in range(generator.randint(1, 3)):
        at = generator.randint(0, len(parts))
        taken, parts[at : at + 1] = parts[at : at + 1], []
        to = generator.choice([at, generator.randint(0, len(parts))])
        parts[to:to] = generator.choice([taken, [], [*taken, generator.choice(others)]])
    return parts


def case_pairs():
    rows = [row for path in sorted(CASES.glob("*.tsv")) for row in tab_separated(path)[1:]]
    return [(row[1], row[2]) for row in rows]


def rule_pairs():
    spelled = phrase_pairs() + spelled_pairs(700) + spelled_pairs(20, 1, max_phrases=25)
    return EDGE_PAIRS + spelled + random_pairs(300) + shuffled_pairs(100)


def sign_pairs():
    generator, texts = random.Random(0), seeded_texts(1500)
    return [(text, "".join(edited(text, texts, generator))) for text in texts]


def unicode_pairs():
    generator, pairs = random.Random(0), []
    for _ in range(1000):
        codes = [generator.randrange(generator.choice(UNICODE_ENDS)) for _ in range(30)]
        pool = [chr(code) for code in codes if not 0xD800 <= code < 0xE000] + [" "] * 6
        text = generator.choices(pool, k=generator.randint(0, 40))
        pairs.append(("".join(text), "".join(edited(text, pool, generator))))
    return pairs


def length_pairs():
    """Round every vector width, and round the reach of respellings and of matches."""
    generator, pairs = random.Random(0), []
    plain = [word for word in WORDS if word.isascii() and word.isalpha()]
    for count in [*range(71), *range(94, 99), *range(127, 130), *range(191, 195)]:
        words = generator.choices(plain, k=count)
        others = [generator.choices(plain, k=size) for size in (1, count, generator.randrange(71))]
        others += [edited(words, WORDS, generator), words[::-1]]
        pairs += [(" ".join(words), " ".join(other)) for other in others]
    for gap in [*range(22, 28), *range(46, 52), *range(94, 100), *range(190, 196)]:
        between = " ".join(generator.choices(plain, k=gap))
        for word, other in [("department", "dept"), ("guitar", "guitar"), ("big", "large")]:
            pairs.append((f"{word} {between}", f"{between} {other}"))
    for size in range(1, 71):  # of a word
        word = "".join(generator.choices("abcdeé", k=size))
        pairs.append((f"a {word}", f"a {''.join(edited(word, 'abc', generator))}"))
    return pairs


def longest_pairs():
    def filled(words):
        return " ".join(words).encode()[:MAX_TEXT_BYTES].decode(errors="ignore")

    generator = random.Random(0)
    words = generator.choices(WORDS, k=2500)
    return [
        (filled(words), filled(words[3:])),
        (filled(words), "The council met"),
        (filled(["élan vital"] * 700), filled(["vital élan"] * 700)),
        ("a" * MAX_TEXT_BYTES, "a" * (MAX_TEXT_BYTES - 1)),
    ]


def outputs(runner, pairs):
    """(pairs, features + 2): then the score and the equivalence."""
    pairs = as_pairs(pairs)
    return np.hstack([runner.features(pairs), runner.scores_and_equivalence(pairs)])


def assert_agree(native, tensor, pairs):
    """With each set of kernels that this processor has."""
    assert (native.engine, tensor.engine) == ("native", "tensor")
    expected = outputs(tensor._runner, pairs)
    columns = [*tensor.feature_names, "score", "equivalence"]
    assert extension().has_kernels("portable")
    for kernels in filter(extension().has_kernels, ["portable", "avx2", "avx512"]):
        engine = NativeEngine(native._runner.engine.arrays, native.feature_names, kernels)
        assert engine.model.kernels == kernels
        gaps = np.abs(outputs(Runner(engine), pairs) - expected)
        row, column = np.unravel_index(gaps.argmax(), gaps.shape)
        assert gaps.max() < TOLERANCE, (kernels, columns[column], pairs[row])
    for scores in (native.predict(pairs), [native.score(*pair) for pair in pairs]):
        assert_allclose(scores, expected[:, -2], atol=TOLERANCE, rtol=0)


@pytest.mark.parametrize(
    "make", [case_pairs, rule_pairs, sign_pairs, unicode_pairs, length_pairs, longest_pairs]
)
def test_the_engines_agree_on_seeded_texts(native, tensor, make):
    assert_agree(native, tensor, make())


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("stsb/sts-dev.csv", 5),
        ("paws/dev.tsv", 1),
        ("sts2012/MSRpar.train.tsv", 1),
        ("sts2012/SMTeuroparl.train.tsv", 1),
    ],
)
def test_the_engines_agree_on_public_sets(native, tensor, data, name, first):
    pairs = [tuple(row[first : first + 2]) for row in tab_separated(data / name)]
    assert len(pairs) > 700
    assert_agree(native, tensor, pairs)


@pytest.mark.parametrize(
    "train", [None, "head", "networks", "word_weights", "word_vectors", "word_network"]
)
def test_the_engines_agree_on_a_fine_tuned_model(native, train):
    pairs = spelled_pairs(60, 4) + case_pairs()[::6]
    options = {"method": "gradient", "train": train, "epochs": 2, "validation": 0} if train else {}
    tuned = native.fit(pairs, np.linspace(0, 5, len(pairs)), alpha=0.01, **options)
    assert np.abs(tuned.predict(pairs) - native.predict(pairs)).max() > 10 * TOLERANCE
    assert_agree(tuned, type(tuned)(tuned._checkpoint), pairs + sign_pairs()[:50])


def save_with_window(folder, inputs, units):
    """A cut-down `default`, with a random window layer."""
    plain = load_checkpoint(FOLDER)
    parts, config = parts_of(plain), plain.model.config
    table, sources = parts["table.vectors"]
    parts["table.vectors"] = (make_contextual_vectors(table, 7, inputs, units), sources)
    tables = config.tables | {"vectors": {"type": "contextual_vectors"}}
    made = unfitted(dataclasses.replace(config, tables=tables), parts)
    made.model.head.load_state_dict(plain.model.head.state_dict())
    made.sources["head"] = plain.sources["head"]
    save_checkpoint(made, folder)
    return folder


@pytest.mark.parametrize(("inputs", "units"), [(3, 5), (19, 131)])
def test_the_engines_agree_on_a_window_layer(tmp_path, inputs, units):
    folder = save_with_window(tmp_path, inputs, units)
    native, tensor = (stsnn.load(folder, "cpu", engine=name) for name in ("native", "tensor"))
    pairs = [tuple(row[:2]) for row in json.loads(EXPECTED.read_text(encoding="utf-8"))][::4]
    pairs += EDGE_PAIRS + length_pairs()[:180:3]
    assert np.abs(native.predict(pairs) - stsnn.load(FOLDER, "cpu").predict(pairs)).max() > 0.1
    assert_agree(native, tensor, pairs)
    texts = [left for left, _ in pairs]
    assert_allclose(native.encode(texts), tensor.encode(texts), atol=TOLERANCE, rtol=0)
    # A text's result does not depend on the others in its batch.
    assert native.predict(pairs).tolist() == [native.predict([pair])[0] for pair in pairs]


@pytest.fixture(scope="module")
def window_arrays(tmp_path_factory):
    folder = save_with_window(tmp_path_factory.mktemp("window"), 3, 5)
    return stsnn.load(folder, "cpu", engine="native")._runner.engine.arrays


@pytest.mark.parametrize(
    ("name", "change", "reason"),
    [
        ("window_classes", lambda old: old[:-1], "has the wrong shape"),
        ("window_classes", lambda old: np.full_like(old, 7), "has a value that is out of range"),
        ("window_classes", lambda old: np.full_like(old, -1), "has a value that is out of range"),
        ("window_rows", lambda old: old[:-1], "has the wrong shape"),
        ("window_rows", lambda old: np.tile(old, 103), "has the wrong shape"),
        ("window_rows", lambda old: old.astype(np.float32), "is not int8"),
        ("window_biases", lambda old: old[:-1], "has the wrong shape"),
        ("gate_weights", lambda old: old[:-1], "has the wrong shape"),
        ("gate_weights", lambda old: old * np.nan, "has a value that is out of range"),
        ("sum_weights", lambda old: old[:, :-1], "has the wrong shape"),
        ("sum_scales", lambda old: old[:-1], "has the wrong shape"),
        ("output_weights", lambda old: old[:-1], "has the wrong shape"),
        ("output_weights", lambda old: old[:, :-1], "has the wrong shape"),
        ("output_scales", lambda old: old[:-1], "has the wrong shape"),
    ],
)
def test_a_malformed_window_layer_is_refused(window_arrays, name, change, reason):
    name = f"vectors.{name}"
    arrays = window_arrays | {name: np.ascontiguousarray(change(window_arrays[name]))}
    with pytest.raises(extension().ModelError, match=f"{name} {reason}"):
        NativeEngine(arrays, [])


def test_a_window_layer_may_not_read_more_dimensions_than_there_are(window_arrays):
    names = ("vectors.sum_weights", "vectors.sum_scales")
    arrays = window_arrays | {name: window_arrays[name].repeat(11, axis=0) for name in names}
    with pytest.raises(extension().ModelError, match="sum_weights has too many rows"):
        NativeEngine(arrays, [])


@pytest.fixture(scope="module")
def sentences(data):
    return [text for row in tab_separated(data / "stsb/sts-dev.csv") for text in row[5:7]]


@pytest.mark.parametrize("count", [250, 1500])  # all pairs; then only candidates
@pytest.mark.parametrize("options", [{}, {"threshold": 3.5, "merge_contrasts": True}])
def test_the_engines_merge_the_same_texts(native, tensor, sentences, count, options):
    found, expected = (one.deduplicate(sentences[:count], **options) for one in (native, tensor))
    assert len(expected.removed) > 20
    assert found.kept == expected.kept
    assert found.scores == pytest.approx(expected.scores, abs=TOLERANCE)


@pytest.mark.parametrize("least_candidates", [200, 5000])
def test_the_engines_rank_alike(native, tensor, sentences, monkeypatch, least_candidates):
    monkeypatch.setattr("stsnn.search.rank._LEAST_CANDIDATES", least_candidates)
    for query in sentences[::750]:
        found, expected = (one.rank(query, sentences, 10) for one in (native, tensor))
        for hit, other in zip(found, expected, strict=True):
            assert hit["score"] == pytest.approx(other["score"], abs=TOLERANCE)
            if hit["corpus_id"] != other["corpus_id"]:  # only in a tie
                assert tensor.score(query, hit["text"]) == pytest.approx(
                    other["score"], abs=TOLERANCE
                )
