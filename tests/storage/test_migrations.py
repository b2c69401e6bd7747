import json
import shutil
import subprocess
import sys

import pytest
import safetensors.torch
import torch
from torch.testing import assert_close

import stsnn
from stsnn.features import FEATURE_TYPES
from stsnn.heads.additive import AdditiveHead
from stsnn.model import config
from stsnn.model.config import Config
from stsnn.model.view import WordChoice
from stsnn.storage import migrations
from stsnn.storage.manifest import digest, fingerprint
from stsnn.storage.table_file import load_table, save_table
from stsnn.stored import pack_spellings
from tests.storage.test_released_models import MODELS, RELEASED, assert_as_released

TABLE = RELEASED.parent / "word_pairs.table"


def load(folder):
    return stsnn.load(folder, "cpu")


def manifest_of(folder):
    return json.loads((folder / "stsnn.json").read_text())


@pytest.fixture
def folder(tmp_path):
    """In the current format."""
    load(RELEASED / "deeppurple-length").save(tmp_path)
    return tmp_path


def edit(folder, path, value):
    node = manifest = manifest_of(folder)
    for key in path[:-1]:
        node = node[key]
    node[path[-1]] = value
    (folder / "stsnn.json").write_text(json.dumps(manifest))


def edit_tensors(folder, part, **changes):
    path = folder / manifest_of(folder)["files"][part]["name"]
    path.write_bytes(safetensors.torch.save(safetensors.torch.load(path.read_bytes()) | changes))
    edit(folder, ["files", part, "sha256"], digest(path.read_bytes()))


def test_every_earlier_version_has_a_step():
    assert list(migrations.STEPS) == list(range(1, migrations.FORMAT_VERSION))


def test_steps_run_in_order_from_the_stored_version(folder, monkeypatch):
    calls, current = [], migrations.FORMAT_VERSION
    for version in (current, current + 1):
        step = [lambda *_, call=(kind, version): calls.append(call) for kind in "mpt"]
        monkeypatch.setitem(migrations.STEPS, version, migrations.Step(*step))
    monkeypatch.setattr(migrations, "FORMAT_VERSION", current + 2)
    for source in (RELEASED / "deeppurple-length", folder):
        calls.clear()
        assert_as_released(load(source), "deeppurple-length")
        load_table(TABLE)
        assert calls == [(kind, version) for kind in "mpt" for version in (current, current + 1)]


@pytest.mark.parametrize("name", MODELS)
def test_a_migrated_config_leaves_no_option_to_a_default(name, tmp_path):
    """Fails when a feature or a head gains an option that no migration supplies."""
    migrated = migrations.migrate_manifest(manifest_of(RELEASED / name))
    load(RELEASED / name).save(tmp_path)
    assert manifest_of(tmp_path)["format_version"] == migrations.FORMAT_VERSION
    assert manifest_of(tmp_path)["config"] == migrated["config"]


def test_a_released_yaml_still_describes_the_same_model():
    stored = load(RELEASED / "bare").module.config
    assert Config.from_yaml(RELEASED / "bare.yaml").spelled_out() == stored


def change_every_default(monkeypatch):
    def changed(value):
        if isinstance(value, bool):
            return not value
        if isinstance(value, int | float):
            return value + 1
        return {"mean": "sum", "surface": "stem", "all": "nouns"}.get(value, "other")

    for kind in (*FEATURE_TYPES.values(), WordChoice):
        if defaults := kind.__init__.__defaults__:
            monkeypatch.setattr(kind.__init__, "__defaults__", tuple(map(changed, defaults)))
    monkeypatch.setattr(AdditiveHead.__init__, "__defaults__", (None, 3))
    monkeypatch.setattr(config, "_INNER_HEAD", {"type": "length_gated"})


@pytest.mark.parametrize("name", ["bare", "default", "klue"])
def test_changed_defaults_do_not_move_a_version_1_model(name, monkeypatch):
    change_every_default(monkeypatch)
    assert_as_released(load(RELEASED / name), name)


def test_a_version_2_model_from_before_an_option_keeps_its_scores(tmp_path, monkeypatch):
    load(RELEASED / "klue").save(tmp_path)
    features = manifest_of(tmp_path)["config"]["features"]
    assert [spec.pop("limit") for spec in features if "limit" in spec] == [20, 20]
    edit(tmp_path, ["config", "features"], features)
    change_every_default(monkeypatch)
    assert_as_released(load(tmp_path), "klue")


def test_changed_defaults_do_not_move_a_model_saved_from_a_bare_config(tmp_path, monkeypatch):
    scorer = load(RELEASED / "bare")
    scorer.module.config = Config.from_yaml(RELEASED / "bare.yaml")
    scorer.save(tmp_path)
    change_every_default(monkeypatch)
    assert_as_released(load(tmp_path), "bare")


@pytest.mark.parametrize(
    ("literal", "change"),
    [
        *(("VERSION_1_JOINERS", rule) for rule in migrations.VERSION_1_JOINERS),
        *(("VERSION_1_CLITICS", ending) for ending in migrations.VERSION_1_CLITICS),
        ("word_order", {"link_floor": 0.65}),
        ("word_order", {"link_margin": 0.14}),
        ("match_profile", {"unmatched_scale": 2.1}),
        ("lengths", {"scale": 10.5}),
        ("negation", {"affixes": True}),
    ],
    ids=str,
)
def test_the_stored_scores_notice_a_changed_rule(literal, change, monkeypatch):
    if isinstance(change, dict):
        features = migrations.VERSION_1_FEATURES
        monkeypatch.setitem(features, literal, features[literal] | change)
    else:
        others = [item for item in getattr(migrations, literal) if item != change]
        monkeypatch.setattr(migrations, literal, others)
    scorer = load(RELEASED / "default")
    with pytest.raises(AssertionError, match="Not equal to tolerance"):
        assert_as_released(scorer, "default")


@pytest.mark.parametrize(
    ("path", "value", "named"),
    [
        (["format_version"], migrations.FORMAT_VERSION + 1, "format version"),
        (["config", "features", 0, "type"], "bleu", "bleu"),
        (["config", "features", 0, "decay"], 0.5, "decay"),
        (["config", "tables", "pmi", "type"], "trie", "trie"),
        (["config", "head", "type"], "forest", "forest"),
        (["config", "head", "fallback", "type"], "forest", "forest"),
        (["config", "head", "fallback", "overlap"], 2, "overlap"),
        (["config", "annotator", "type"], "spacy", "spacy"),
        (["config", "annotator", "beam"], 4, "beam"),
        (["config", "rule_sets", "numbers"], "english-9", "english-9"),
        (["config", "rule_sets", "dates"], "iso-1", "dates"),
        (["config", "calibration"], {}, "calibration"),
    ],
    ids=str,
)
def test_a_later_config_is_too_new_and_not_damaged(folder, path, value, named):
    edit(folder, path, value)
    with pytest.raises(stsnn.CheckpointError, match=rf"too new.*{named}.*; upgrade stsnn$"):
        load(folder)


@pytest.mark.parametrize(
    ("part", "name"), [("folding", "joiners"), ("table.pmi", "hyphen"), ("tagger", "hyphen")]
)
def test_a_later_rule_or_tensor_is_too_new(folder, part, name):
    edit_tensors(folder, part, **{name: pack_spellings(["hyphen"])})
    with pytest.raises(stsnn.CheckpointError, match=r"too new.*hyphen.*upgrade stsnn"):
        load(folder)


def test_a_later_part_is_too_new(folder):
    edit(folder, ["files", "index"], manifest_of(folder)["files"]["head"])
    with pytest.raises(stsnn.CheckpointError, match=r"too new.*index"):
        load(folder)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        *((["format_version"], version) for version in (0, -1, 1.5, "2", True, None)),
        (["config", "features", 0, "type"], None),
        (["config", "features", 0, "max_order"], 0),
        (["config", "rule_sets"], []),
    ],
    ids=str,
)
def test_nonsense_is_damage(folder, path, value):
    edit(folder, path, value)
    with pytest.raises(stsnn.CheckpointError, match="is damaged"):
        load(folder)


def test_a_typo_in_a_yaml_is_not_blamed_on_the_release(tmp_path):
    text = (RELEASED / "bare.yaml").read_text().replace("skip_bigrams", "skip_bigram")
    (tmp_path / "model.yaml").write_text(text)
    with pytest.raises(stsnn.ConfigError, match="needs a 'type' out of") as error:
        Config.from_yaml(tmp_path / "model.yaml")
    assert "upgrade" not in str(error.value)


def test_a_version_1_table_is_saved_again_whole(tmp_path):
    table, sources = load_table(TABLE)
    save_table(table, sources, tmp_path / "new.table")
    assert_close(load_table(tmp_path / "new.table")[0].state_dict(), table.state_dict())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 99}, "too new.*99.*upgrade stsnn"),
        ({"type": "trie"}, "too new.*trie.*upgrade stsnn"),
        ({"format_version": "one"}, "not a whole table"),
        ({"type": "affect"}, "not a whole table"),
    ],
)
def test_a_table_file_is_too_new_or_damaged(tmp_path, change, message):
    about = json.dumps({"format_version": 1, "type": "word_pairs", "sources": []} | change)
    safetensors.torch.save_file(
        safetensors.torch.load_file(TABLE), tmp_path / "x.table", {"stsnn": about}
    )
    with pytest.raises(stsnn.CheckpointError, match=message):
        load_table(tmp_path / "x.table")


@pytest.mark.parametrize("name", MODELS)
def test_loading_leaves_the_global_generator_alone(name):
    before = torch.get_rng_state()
    load(RELEASED / name)
    assert torch.equal(torch.get_rng_state(), before)


def test_loading_leaves_a_version_1_folder_and_its_fingerprint_alone(tmp_path):
    folder = shutil.copytree(RELEASED / "default", tmp_path / "model")
    load(folder)
    assert manifest_of(folder)["format_version"] == 1
    assert fingerprint(folder) == "77c58960"


def test_a_checkpoint_is_read_and_migrated_without_torch():
    code = """
import pathlib, sys
from stsnn.storage.arrays import read_stored
stored = read_stored(pathlib.Path(sys.argv[1]))
assert stored.manifest["config"]["rule_sets"] and stored.parts["folding"]["clitics"].size
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code, RELEASED / "default"], check=True)
