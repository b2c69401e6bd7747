import re
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from stsnn.builders.assemble import assemble, parts_of
from stsnn.builders.papers import readings, results
from stsnn.model.config import Config
from stsnn.runtime.pairs import as_pairs
from stsnn.runtime.references import store_references
from stsnn.storage.checkpoint import load_checkpoint
from stsnn.storage.manifest import find_checkpoint
from tests.helpers import tensors
from tests.storage.test_released_models import EXPECTED, MOVED, PAIRS, RELEASED

ROOT = Path(__file__).parents[3]


def features_of(reading, pairs):
    model = reading.model()
    if model.z_scores():
        store_references(model, as_pairs(PAIRS[:20]))
    values = model.compare(*tensors(pairs)).features
    return dict(zip(model.feature_names, values.T.tolist(), strict=True))


@pytest.mark.parametrize("paper", ["deeppurple", "klue"])
def test_the_page_has_every_reading_and_the_shipped_models_figures(paper, data):
    section = (ROOT / "docs/papers.md").read_text("utf-8").lower().split(f"\n## {paper}")[1]
    table = section.split("[alternative]")[1].split("\n\n")[0]
    rows = dict(re.findall(r"^\| (.+?) \| (0\..*) \|$", table, re.M))
    found = dict(getattr(readings, paper)(data))
    assert list(rows) == [name.lower() for name in found]
    own, new, _, error = map(float, rows["as shipped"].split("|"))
    figures = found["as shipped"].figures(data)
    assert figures[:2] == pytest.approx((own, new), abs=0.0006)
    assert figures.new_domain_error == pytest.approx(error, abs=0.006)


@pytest.mark.parametrize(
    ("name", "tables"),
    [("unknown to WordNet scores 0", "wordnet"), ("unknown to the vectors scores 0", "window|dm")],
)
def test_a_reading_of_unknown_words_changes_those_alone(name, tables, data):
    found, pairs = dict(readings.klue(data)), [("zorblat", "zorblat"), ("dog cat", "dog")]
    shipped, changed = (features_of(found[key], pairs) for key in ("as shipped", name))
    for (feature, before), after in zip(shipped.items(), changed.values(), strict=True):
        is_changed = re.search(rf"\.({tables})\..*alignment", feature)
        assert after == pytest.approx([0, before[1]] if is_changed else before)
        assert before[0] == ("alignment" in feature)


def test_only_a_class_that_both_texts_lack_can_score_1_without_words():
    reading = readings.Reading.shipped("deeppurple").but(empty_classes_agree=True)
    pairs = [("the dog ran", "the dog ran"), ("the dog ran quickly", "the dog ran")]
    assert features_of(reading, pairs)["adverbs.lemma.pmi.soft_hit_rate_1"] == [1, 0]


@pytest.mark.parametrize("is_released", [False, True], ids=["current", "first release"])
def test_klues_config_and_the_shipped_tables_give_its_pinned_scores(is_released, data):
    config, expected = Config.from_yaml(ROOT / "configs/klue.yaml"), MOVED["klue"]
    if is_released:
        config = load_checkpoint(RELEASED / "klue").model.config
        expected = EXPECTED["klue.shipped_scores"]
    parts = parts_of(load_checkpoint(find_checkpoint("klue")))
    model = assemble(config, parts, results.training_files(data)).model
    assert_allclose(model(*tensors(PAIRS)).detach(), expected, atol=1e-4)
