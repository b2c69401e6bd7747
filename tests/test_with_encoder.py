"""A scorer with a sentence encoder. The stand-in knows some jargon that `default` cannot."""

import collections
import json
import pickle
import random
import unicodedata
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import stsnn
from stsnn.runtime import encoders
from tests.encoders import StandIn, minilm
from tests.engines import cut_chunks, shared_scorer
from tests.grouped import GROUPS, JARGON, TEXTS
from tests.helpers import EDGE_PAIRS, random_pairs

SYNONYMS = dict(JARGON)
PAIRS = EDGE_PAIRS + random_pairs(60)
STORED, ASKED = ([f"the {names[side]} broke" for names in JARGON] for side in (0, 1))
CONTRASTS = [
    ("The bridge is safe for trucks.", "The bridge is not safe for trucks."),
    ("The ticket costs 12 euros today.", "The ticket costs 21 euros today."),
    ("The dog chased the postman.", "The postman chased the dog."),
]


@pytest.fixture
def model():
    return StandIn(synonyms=SYNONYMS)


@pytest.fixture
def fused(default, model):
    scorer = default.with_encoder(model)
    model.calls.clear()
    return scorer


def close(actual, expected):
    assert_allclose(actual, expected, atol=1e-3, rtol=0, equal_nan=False)


def first_hits(hits):
    return [own[0]["corpus_id"] for own in hits]


def test_the_promises_hold_for_every_model(shipped, model):
    fused = shipped.with_encoder(model)
    scores = fused.predict(PAIRS)
    assert fused.engine == shipped.engine
    assert ((scores >= 0) & (scores <= 5)).all()
    assert np.abs(scores - shipped.predict(PAIRS)).max() > 0.05
    close(fused.predict([pair[::-1] for pair in PAIRS[::-1]], 7)[::-1], scores)
    close(fused.similarity_matrix(*zip(*PAIRS[:9], strict=True)).diagonal(), scores[:9])
    assert fused.predict([("zq", "zq"), ("", "a"), (" ", " ")]).tolist() == [5, 0, 0]
    text, other = "She won't eat the crème brûlée.", "She eats dessert."
    spelled = f" {unicodedata.normalize('NFD', text)}\n".replace("'", "’").replace(" ", "\u00a0")
    assert fused.score(spelled, other) == fused.score(text, other)
    assert first_hits(fused.match(STORED, STORED)) == [0, 1, 2, 3, 4]


def test_the_engines_agree(native, tensor, model):
    close(*(own.with_encoder(model).predict(PAIRS) for own in (native, tensor)))


@pytest.mark.both_engines
def test_an_unusable_text_is_named_or_skipped_and_never_encoded(fused, model):
    pairs = [("a cat", "a dog"), (None, "a"), ("b", "x" * 9000)]
    with pytest.raises(stsnn.RowError, match="row 1"):
        fused.predict(pairs)
    assert not model.seen
    assert np.isnan(fused.predict(pairs, skip_errors=True)).tolist() == [False, True, True]
    assert sorted(model.seen) == ["a cat", "a dog"]
    texts = ["a cat", None, "x" * 9000, "", "a cat"]
    assert np.isnan(fused.encode(texts, skip_errors=True)[:, 0]).tolist() == [0, 1, 1, 0, 0]
    assert fused.deduplicate(texts, skip_errors=True).removed == {4: 0}
    assert fused.match(texts, texts, skip_errors=True)[1:4] == [[], [], []]
    assert len(model.seen) == 2
    assert fused.predict([]).shape == (0,)


def test_narrow_cosines_are_calibrated(default):
    wide, narrow = (default.with_encoder(StandIn(offset=offset)) for offset in (0, 3))
    pairs = random_pairs(200)
    assert narrow.score("Taxes rose sharply.", "Goats climb rocks.") < 1
    assert np.abs(wide.predict(pairs) - narrow.predict(pairs)).mean() < 0.05


def test_a_useless_encoder_counts_little_and_says_so(default, caplog):
    fused = default.with_encoder(SimpleNamespace(encode=lambda texts: np.ones((len(texts), 3))))
    assert "does poorly on a few rated English pairs" in caplog.text
    assert np.abs(fused.predict(PAIRS) - default.predict(PAIRS)).max() <= 1


def test_contrasts_respellings_and_equivalence_keep_their_force(default, fused):
    assert (fused.features(CONTRASTS)[:, -1] > 0.8).all()
    assert (fused.predict(CONTRASTS) < default.predict(CONTRASTS) + 0.2).all()
    respelled = "It costs 12 euros", "It costs twelve euros"
    assert fused.score(*respelled) == default.score(*respelled)
    close(fused.equivalence(PAIRS), default.equivalence(PAIRS))


def test_explain_shows_the_encoders_part(default, fused):
    pair = STORED[0], ASKED[0]
    found = fused.explain(*pair)
    close(found.score, fused.score(*pair))
    close(found.base + sum(found.contributions.values()), found.score)
    close(found.contributions["encoder"], found.score - default.score(*pair))
    assert found.contributions["encoder"] > 0.3
    assert fused.feature_names == [*default.feature_names, "encoder.cosine"]


@pytest.mark.both_engines
def test_search_and_vectors_use_it(default, fused):
    assert first_hits(fused.match(ASKED, STORED)) == [0, 1, 2, 3, 4]
    assert first_hits(default.match(ASKED, STORED)) != [0, 1, 2, 3, 4]
    vectors = fused.encode([*ASKED, *STORED, ""])
    close(np.linalg.norm(vectors, axis=1), [1] * 10 + [0])
    assert (vectors[:5] @ vectors[5:10].T).argmax(1).tolist() == [0, 1, 2, 3, 4]
    (removed,) = fused.deduplicate([STORED[0], ASKED[0]], 0.1, merge_contrasts=True).scores.values()
    close(removed, fused.score(STORED[0], ASKED[0]))


JOBS = {
    "predict": lambda scorer, x: scorer.predict(list(zip(x, x[::-1], strict=True))),
    "encode": lambda scorer, x: scorer.encode(x),
    "match": lambda scorer, x: scorer.match(x[:20], x),
    "one to one": lambda scorer, x: scorer.match(x[:20], x, one_to_one=True),
    "join": lambda scorer, x: scorer.match({"a": x}, {"a": x}, columns=[("a", "a")] * 2),
    "group": lambda scorer, x: scorer.group(x),
    "deduplicate": lambda scorer, x: scorer.deduplicate(x),
    "rank": lambda scorer, x: scorer.rank(x[0], x),
}


@pytest.mark.parametrize("job", JOBS)
def test_each_distinct_text_is_encoded_once_in_batches(default, model, monkeypatch, job):
    monkeypatch.setattr(encoders, "_RECENT", 0)
    monkeypatch.setattr("stsnn.runtime.runner._HELD_TEXTS", 10)
    cut_chunks(monkeypatch, 4096)
    scorer = default.with_encoder(model)
    model.calls.clear()
    JOBS[job](scorer, TEXTS * 5)
    assert set(collections.Counter(model.seen).values()) == {1}
    assert len(model.calls) <= 3


def test_an_index_keeps_its_vectors(default, model, monkeypatch, tmp_path):
    monkeypatch.setattr(encoders, "_RECENT", 0)
    index = default.with_encoder(model).index(["gone", "", *STORED[:2]])
    index.remove([0])
    index.add(STORED[2:])
    model.calls.clear()
    hits = index.search(ASKED)
    index.save(tmp_path)
    assert sorted(model.seen) == sorted(ASKED)
    opened = stsnn.load_index(tmp_path, encoder=(again := StandIn(synonyms=SYNONYMS)))
    assert opened.search(ASKED) == hits == pickle.loads(pickle.dumps(index)).search(ASKED)
    assert sorted(again.seen[4:]) == sorted(ASKED)
    assert first_hits(hits) == [2, 3, 4, 5, 6]


@pytest.mark.parametrize("load", [stsnn.load, stsnn.load_index])
def test_a_saved_folder_needs_its_own_encoder(fused, model, tmp_path, load):
    (fused if load is stsnn.load else fused.index(STORED)).save(tmp_path)
    with pytest.raises(stsnn.CheckpointError, match="encoder object; pass it again"):
        load(tmp_path)
    with pytest.raises(stsnn.CheckpointError, match="gives other vectors"):
        load(tmp_path, encoder=StandIn(seed=1))
    assert load(tmp_path, encoder=model)


def test_it_outlasts_saving_pickling_glossaries_and_fit_groups(default, fused, model, tmp_path):
    scores = fused.predict(PAIRS)
    fused.save(tmp_path)
    close(stsnn.load(tmp_path, encoder=model).predict(PAIRS), scores)
    close(pickle.loads(pickle.dumps(fused)).predict(PAIRS), scores)
    close(stsnn.load(encoder=model).predict(PAIRS), scores)
    close(fused.with_encoder(model).predict(PAIRS), scores)
    close(fused.with_glossary({"zzpo": "purchase order"}).predict(PAIRS), scores)
    assert fused.fit_groups(TEXTS, GROUPS).feature_names == fused.feature_names
    default.index(STORED).save(tmp_path)
    with pytest.raises(stsnn.InputError, match="built without an encoder"):
        stsnn.load_index(tmp_path, encoder=model)
    manifest = tmp_path / "stsnn.json"
    manifest.write_text(manifest.read_text().replace("fusion-1", "fusion-9"))
    with pytest.raises(stsnn.CheckpointError, match="too new"):
        stsnn.load(tmp_path, encoder=model)


def test_the_saved_formula_stays_as_it_is():
    from stsnn.runtime.fusion import Fusion
    from stsnn.storage.fusion import StoredFusion

    settings = {"weights": [0.6, 0.5], "unrelated": [0.2], "discount": [0.5], "near": [3, 4]}
    stored = StoredFusion(None, {name: np.float32(x) for name, x in settings.items()})
    fusion = Fusion(stored, ["cues.negation", "matches.unmatched_more"], 4.9)
    inputs = np.float32([[0, 0, 9, 1], [0, 0.4, 9, 1], [1, 0, 9, 1], [1, 0, 9, 1], [0, 0, 9, 0]])
    opinion = fusion.opinion(np.float32([1, 1, 0.76, 0.2, 0]), inputs)
    close(fusion.scores(np.float32([4.8, 2, 2, 2, 5]), opinion), [4.9, 3.4, 2.55, 1, 5])


@pytest.mark.parametrize("kind", ["torchscript", "native"])
def test_export_refuses_and_names_distil(fused, tmp_path, kind):
    with pytest.raises(stsnn.InputError, match="distil"):
        fused.export(tmp_path / "model", format=kind)
    assert not list(tmp_path.iterdir())


def jargon_pairs(seed, count):
    """In every other row, the two made-up words are synonyms. No word is in two rows."""
    generator, pairs, synonyms = random.Random(seed), [], {}
    for row in range(count):
        words = ["".join(generator.choices("bcdfgklmnprstvz", k=7)) for _ in range(2)]
        synonyms |= {words[0]: words[1]} if row % 2 else {}
        pairs.append(tuple(words))
    return pairs, np.arange(count) % 2, synonyms


@pytest.mark.parametrize(
    ("seed", "method", "options"),
    [
        (0, "ridge", {"label_range": (0, 1.2)}),
        (1, "ridge", {"label_range": "binary"}),
        (2, "gradient", {"label_range": (0, 1.2), "epochs": 1, "train": ["head"]}),
    ],
)
def test_fit_learns_to_trust_an_encoder_that_knows(default, tmp_path, seed, method, options):
    pairs, labels, synonyms = jargon_pairs(seed, 160)
    model = StandIn(seed, synonyms)
    fused = default.with_encoder(model)
    if options["label_range"] != "binary":
        labels = labels + np.random.default_rng(seed).uniform(0, 0.1, len(labels))
    tuned = fused.fit(pairs[:120], labels[:120], method, **options)
    before, after = (x.predict(pairs[120:]).reshape(-1, 2).mean(0) for x in (fused, tuned))
    assert np.ptp(after) > np.ptp(before) + 0.5
    assert tuned.fit_report.after.pearson > tuned.fit_report.before.pearson
    tuned.save(tmp_path)
    close(stsnn.load(tmp_path, encoder=model).predict(pairs), tuned.predict(pairs))


@pytest.mark.parametrize("seed", range(2))
def test_fit_learns_to_ignore_an_encoder_that_does_not(default, seed):
    pairs, fused = random_pairs(200), default.with_encoder(StandIn(seed))
    labels = default.predict(pairs)
    tuned = fused.fit(pairs[:150], labels[:150])
    before, after = (np.abs(x.predict(pairs) - labels)[150:].mean() for x in (fused, tuned))
    assert after < before / 2


def test_minilm_finds_paraphrases_and_is_saved_by_name(tmp_path):
    default = shared_scorer("default", "auto")
    fused = default.with_encoder(minilm())
    paraphrase = "Her car broke down", "The vehicle stopped working"
    assert fused.score(*paraphrase) > 2 > 1 > fused.score(paraphrase[0], "Taxes rose again")
    assert (fused.predict(CONTRASTS) < default.predict(CONTRASTS) + 0.2).all()
    fused.save(tmp_path)
    assert json.loads((tmp_path / "stsnn.json").read_text())["encoder"]["name"] == minilm().name
    close(stsnn.load(tmp_path).predict(PAIRS[-9:]), fused.predict(PAIRS[-9:]))
