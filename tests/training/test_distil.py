"""`distil`, with a stand-in teacher and short training. One test runs MiniLM."""

import dataclasses
import random
import re

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.stats import spearmanr

import stsnn
from stsnn.training.distillation import domain, language, user_texts
from tests.encoders import StandIn, minilm
from tests.engines import require

# In each row the words mean the same, which only the teacher knows.
JARGON = [("zorbex", "quillon"), ("flarn", "dweeble"), ("kevlo", "smurrid"), ("trazz", "yoppin")]
ENGLISH = "my the order card was late lost blocked why is please check new old invoice paid twice"
GERMAN = "der die Hund Katze läuft schläft nicht heute schon schön Wasser Brot kauft Frau Mann im"
CHINESE = "我你他不喜欢吃饭喝水今天明去学校猫狗ひらがなカタ"


def made_up(words, count=260, seed=0, space=" "):
    generator = random.Random(seed)
    jargon = [word for pair in JARGON for word in pair]
    return [
        space.join([*generator.sample(words, 4), generator.choice(jargon)]) for _ in range(count)
    ]


class ByCharacter(StandIn):
    def _vector(self, text):
        return super()._vector(re.sub(r"([^\x00-\u2fff])", r" \1 ", text))


def teacher(**options):
    return ByCharacter(synonyms=dict(JARGON), **options)


def shorten(monkeypatch, folder):
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    monkeypatch.setattr(domain, "_LEAST_STEPS", 150)
    monkeypatch.setattr(language, "_LEAST_STEPS", 20)
    small = dataclasses.replace(language.SETTINGS, buckets=256, epochs=8, vector_rate=0.02)
    monkeypatch.setattr(language, "SETTINGS", small)
    monkeypatch.setattr(language, "JOINT", dataclasses.replace(language.JOINT, steps=12))
    monkeypatch.setattr(language, "_TEACHER_PAIRS", {"neighbours": 1000, "random": 1000})


@pytest.fixture(autouse=True)
def _short_training(monkeypatch, tmp_path):
    shorten(monkeypatch, tmp_path)


@pytest.fixture(scope="module")
def students(default, tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        shorten(monkeypatch, tmp_path_factory.mktemp("cache"))
        mixed = made_up(GERMAN.split()) + made_up(list(CHINESE), space="")
        return {
            "en": default.distil(made_up(ENGLISH.split()), teacher()),
            # Its cosines are all over 0.9, as e5's are.
            "de": default.distil(mixed, teacher(offset=4.0), "de"),
        }


@pytest.mark.parametrize(("name", "words"), [("en", ENGLISH), ("de", GERMAN)])
def test_the_student_follows_the_teacher_on_new_texts(default, students, name, words):
    left, right = (made_up(words.split(), 300, seed) for seed in (1, 2))
    vectors = [torch.from_numpy(teacher().encode(side)) for side in (left, right)]
    wanted = torch.cosine_similarity(*vectors).numpy()
    before, after = (
        spearmanr(scorer.predict(list(zip(left, right, strict=True))), wanted)[0]
        for scorer in (default, students[name])
    )
    assert after > max(before + 0.08, 0.8)


def test_new_words_get_vectors_and_unseen_words_stay(default, students):
    first, second = (students["en"].encode(side) for side in zip(*JARGON, strict=True))
    assert (first @ second.T).argmax(1).tolist() == [0, 1, 2, 3]
    assert (first * second).sum(1).min() > 0.8
    unseen = [("Goats climb rocks", "Sheep cross fields"), ("Rain fell", "Snow fell")]
    assert_allclose(students["en"].predict(unseen), default.predict(unseen), atol=1e-5)


@pytest.mark.parametrize("name", ["en", "de"])
def test_the_student_is_an_ordinary_model(students, name, tmp_path):
    require("native")
    student, texts = students[name], made_up([*GERMAN.split(), *ENGLISH.split(), *CHINESE], 60)
    texts += ["l'homme n'est pas là, 3,5 €", "今天不去学校。", "がっこうへ 行く", "สวัสดี ครับ", ""]
    pairs = list(zip(texts, texts[1:] + texts[:1], strict=True))
    scores = student.predict(pairs)
    student.save(tmp_path / "saved")
    student.export(tmp_path / "model.bin", format="native")
    student.export(tmp_path / "model.pt")
    assert student.engine == "native"
    for engine in ("native", "tensor"):
        loaded = stsnn.load(tmp_path / "saved", "cpu", engine=engine)
        assert_allclose(loaded.predict(pairs), scores, atol=1e-3)
        assert_allclose(loaded.equivalence(pairs), student.equivalence(pairs), atol=1e-3)
    assert student.explain(*pairs[0]).score == pytest.approx(scores[0], abs=1e-3)
    assert student.index(texts).search([texts[-4]])[0][0]["text"] == texts[-4]
    tuned = student.fit(pairs[:60], scores[:60] / 2, label_range=(0, 5))
    assert tuned.predict(pairs[:60]).mean() < 0.8 * scores[:60].mean()


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("die Katze schläft heute", "die Katze schläft heute nicht"),
        ("кошка сегодня спит", "кошка сегодня не спит"),
        ("我喜欢吃饭", "我不喜欢吃饭"),
        ("der Hund läuft schon", "der Hund läuft schön"),
        ("die Frau kauft Brot", "die Frau kauft Brote"),
        ("die Frau kauft 2 Brot", "die Frau kauft 3 Brot"),
        ("Wasser > 5", "Wasser < 5"),
        ("Hund kauft Mann", "Mann kauft Hund"),
        ("the colour", "a color"),
    ],
)
def test_in_another_language_any_difference_counts(students, first, second):
    assert students["de"].equivalence([(first, second)])[0] < 0.05


def test_in_another_language_case_and_notation_do_not_count(students):
    pairs = [("Der Hund läuft 5km.", "der hund läuft 5 km"), ("我喜欢猫。", "我 喜欢 猫")]
    assert students["de"].equivalence(pairs).min() > 0.95


def test_kana_and_ideographs_are_words_and_not_signs(students):
    student, pair = students["de"], ("我喜欢ひら", "你喜欢らひ猫")
    features = dict(zip(student.feature_names, student.features([pair])[0], strict=True))
    assert features["signs"] == 0
    assert features["length_short"] == pytest.approx(5 / 25)


def test_a_stopped_run_resumes_and_a_seed_repeats(default, monkeypatch, capsys):
    monkeypatch.setattr(domain, "_LEAST_STEPS", 1)
    monkeypatch.setattr("stsnn.training.distillation.distil._SHARD_SIZE", 100)
    texts, whole = made_up(ENGLISH.split()), teacher()

    class Stopped(ByCharacter):
        def encode(self, texts):
            if len(self.seen) > 1000:
                raise KeyboardInterrupt
            return super().encode(texts)

    with pytest.raises(KeyboardInterrupt):
        default.distil(texts, stopped := Stopped(synonyms=dict(JARGON)))
    state = torch.get_rng_state()
    resumed = default.distil(texts, whole)
    assert torch.equal(state, torch.get_rng_state())
    assert len(set(whole.seen) & set(stopped.seen)) <= 4  # the fingerprint's
    assert re.search(r"held out.* from 0\.\d+ to 0\.\d+", capsys.readouterr().err)

    vectors = resumed.encode(texts)
    assert_allclose(default.distil(texts[::-1], teacher()).encode(texts), vectors, atol=1e-6)
    for other in (default.distil(texts, teacher(), seed=1), default.distil(texts, teacher(seed=1))):
        assert np.abs(other.encode(texts) - vectors).max() > 1e-3


def test_a_huge_input_is_sampled_evenly(monkeypatch):
    monkeypatch.setattr(user_texts, "MOST_TEXTS", 100)
    for seed in range(10):
        sample = user_texts.sampled((f"text {row % 3000}" for row in range(4000)), seed)
        assert len(set(sample)) == 100
        assert 1100 < np.mean([int(text[5:]) for text in sample]) < 1900


def test_bad_input_is_refused_before_the_teacher_runs(default):
    texts, unused = made_up(ENGLISH.split()), teacher()
    with pytest.raises(stsnn.InputError, match="at least 200 distinct texts, and got 150"):
        default.distil(list(dict.fromkeys(texts))[:150] * 2 + ["", "?"], unused)
    with pytest.raises(stsnn.RowError, match="missing"):
        default.distil([*texts, None], unused)
    with pytest.raises(stsnn.InputError, match="language"):
        default.distil(texts, unused, "")
    with pytest.raises(stsnn.InputError, match="start from default"):
        stsnn.load("deeppurple").distil(texts, unused)
    assert not unused.seen
    with pytest.raises(stsnn.InputError, match="same vector"):
        default.distil(texts, teacher(offset=1e9))


def test_minilm_teaches_a_domain(default, data, monkeypatch, capsys):
    monkeypatch.setattr(user_texts, "_EDITS_OF_FEW", 3)
    lines = (data / "matching/banking77.corpus.tsv").read_text(encoding="utf-8").splitlines()
    default.distil([line.split("\t")[0] for line in lines[1:261]], minilm().name)
    before, after = map(float, re.findall(r"0\.\d+", capsys.readouterr().err.splitlines()[-1]))
    assert after > before + 0.02
