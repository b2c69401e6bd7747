from pathlib import Path

import pytest
import torch

import stsnn
from stsnn.model.config import Config
from stsnn.storage.manifest import shipped_names
from tests.helpers import make_model, random_pairs, tensors

CONFIGS = Path(__file__).parents[2] / "configs"
VALID = {"tables": {}, "features": [{"type": "containment"}], "head": {"type": "linear"}}


@pytest.mark.parametrize("name", shipped_names())
def test_a_shipped_model_was_built_from_its_config(name):
    stored = stsnn.load(name).module.config
    assert stored.spelled_out() == Config.from_yaml(CONFIGS / f"{name}.yaml").spelled_out()


def test_spelling_out_states_every_option_and_changes_none_that_is_given():
    head = {"type": "per_domain", "domains": ["news"], "fallback": {"type": "length_gated"}}
    features = [{"type": "containment", "max_order": 3}]
    config = Config.from_mapping(VALID | {"head": head, "features": features, "rule_sets": {}})
    spelled = config.spelled_out()
    assert spelled.features == [
        features[0] | {"normalise": "mean", "form": "surface", "words": "all"}
    ]
    assert spelled.head == head | {
        "head": {"type": "linear"},
        "fallback": {"type": "length_gated", "bounds": [10, 20, 30]},
    }
    assert spelled.rule_sets == {"hashing": "splitmix64-1", "numbers": "english-1"}
    assert spelled.spelled_out() == spelled
    assert config.features == [{"type": "containment", "max_order": 3}]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"features": []}, "one or more"),
        ({"features": [{"type": "bleu"}]}, "out of: .*alignment"),
        ({"features": ["centroid"]}, "needs a 'type'"),
        ({"features": [{"type": "centroid"}]}, "'centroid'.*'table'"),
        ({"features": [{"type": "centroid", "table": "glove"}]}, "'glove', which is not defined"),
        ({"features": [{"type": "containment", "order": 2}]}, "'order'"),
        ({"features": [{"type": "containment", "max_order": 0}]}, "1 or more"),
        ({"features": [{"type": "containment"}] * 2}, "listed twice"),
        ({"tables": {"a.b": {"type": "word_vectors"}}}, "table name"),
        ({"head": {"type": "forest"}}, "out of: linear"),
        ({"head": {"type": "length_gated", "bounds": [20, 10]}}, "rising"),
        ({"head": {"type": "per_domain", "domains": []}}, "one or more names"),
        ({"features": [{"type": "containment", "normalise": "max"}]}, "mean, sum or product"),
        ({"features": [{"type": "containment", "form": "lemma"}]}, "need an annotator"),
        ({"features": [{"type": "containment", "words": "noun"}]}, "words must be one of all"),
        ({"annotator": {"type": "spacy"}}, "out of: tensor, stanza"),
        ({"keep": ["centroid"]}, "'centroid' is not among containment"),
        ({"heads": {}}, "'heads'"),
        ({"rule_sets": {"hashing": "md5"}}, "splitmix64-1, not 'md5'"),
        ({"rule_sets": {"dates": "iso"}}, "not 'dates'"),
        ({"rule_sets": "english-1"}, "must map"),
    ],
)
def test_a_mistake_is_named(change, message):
    with pytest.raises(stsnn.ConfigError, match=message):
        Config.from_mapping(VALID | change)


def test_a_table_must_provide_what_its_feature_reads():
    with pytest.raises(
        stsnn.ConfigError, match="centroid needs vectors, but its table has similarity"
    ):
        make_model([{"type": "centroid", "table": "word_pairs"}])


def test_columns_follow_the_config_across_views_and_keep_picks_among_them():
    specs = [
        {"type": "containment"},
        {"type": "hard_hit_rates", "form": "stem"},
        {"type": "skip_bigrams"},
    ]
    inputs = tensors(random_pairs(30))
    alone = torch.cat([make_model([spec]).compare(*inputs).features for spec in specs], 1)
    assert torch.equal(make_model(specs).compare(*inputs).features, alone)
    kept = make_model(specs, keep=["skip_bigrams", "stem.hard_hit_rate_2"])
    assert torch.equal(kept.compare(*inputs).features, alone[:, [5, 2]])
    assert [len(view.features) for view in kept.views] == [1, 1]


def test_broken_yaml_names_the_file(tmp_path):
    (tmp_path / "model.yaml").write_text("features: [")
    with pytest.raises(stsnn.ConfigError, match=r"model\.yaml"):
        Config.from_yaml(tmp_path / "model.yaml")
