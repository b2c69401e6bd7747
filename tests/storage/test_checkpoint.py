import json
import shutil
from pathlib import Path

import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import stsnn
from stsnn.runtime.pairs import as_pairs
from stsnn.runtime.tensor_engine import pair_tensors
from stsnn.storage.manifest import SHIPPED
from stsnn.storage.table_file import load_table
from tests.helpers import needs_cuda, random_pairs

# Written by format version 1 and never rewritten: every release must open it with these scores.
VERSION_1 = Path(__file__).parent / "format_1"
PAIRS = random_pairs(50)


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(VERSION_1 / "checkpoint", tmp_path / "model")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def edit_manifest(folder, **changes):
    path = folder / "stsnn.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize("name", ["checkpoint", "every_part", "contrasts"])
def test_format_1_opens_with_the_scores_it_was_saved_with(name):
    rows = json.loads((VERSION_1 / f"{name}.json").read_text(encoding="utf-8"))
    scorer = stsnn.load(VERSION_1 / name, "cpu")
    scores = scorer.predict([row[:2] for row in rows], domain=[row[2] for row in rows])
    assert_allclose(scores, [row[3] for row in rows], atol=1e-4)


def test_a_format_1_table_opens_whole():
    table, sources = load_table(VERSION_1 / "word_pairs.table")
    in_checkpoint = stsnn.load(VERSION_1 / "every_part", "cpu").module.tables["word_pairs"]
    torch.testing.assert_close(table.state_dict(), in_checkpoint.state_dict())
    assert sources[0]["name"] == "seeded random numbers"


def test_a_saved_model_is_whole_by_itself(shipped, tmp_path):
    shipped.save(tmp_path / "alone")
    assert_array_equal(
        stsnn.load(tmp_path / "alone", "cpu", engine=shipped.engine).predict(PAIRS),
        shipped.predict(PAIRS),
    )


def test_saving_a_shipped_model_gives_back_its_tensors(default, tmp_path):
    default.save(tmp_path / "new/folder")
    reloaded = stsnn.load(tmp_path / "new/folder", "cpu")
    assert_array_equal(reloaded.predict(PAIRS), default.predict(PAIRS))
    sizes = [
        sum(map(len, contents(f).values())) for f in (tmp_path / "new/folder", SHIPPED / "default")
    ]
    assert sizes[0] == pytest.approx(sizes[1], rel=0.01)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_trained_tables_are_saved_exactly_over_the_old_ones(folder, device):
    (folder / "mine.safetensors").write_text("a user's own file")
    scorer = stsnn.load(folder, device)
    before, files = scorer.predict(PAIRS), len(contents(folder))
    optimizer = torch.optim.SGD(scorer.module.requires_grad_().parameters(), lr=0.01)
    scorer.module(*pair_tensors(as_pairs(PAIRS), torch.device(device))).mean().backward()
    optimizer.step()
    scorer.save(folder)
    assert (scorer.predict(PAIRS) != before).any()
    assert_array_equal(stsnn.load(folder, device).predict(PAIRS), scorer.predict(PAIRS))
    assert len(contents(folder)) == files
    assert (folder / "mine.safetensors").exists()


@pytest.mark.parametrize("files_written", range(4))
def test_an_interrupted_save_leaves_the_old_checkpoint(default, folder, monkeypatch, files_written):
    before = stsnn.load(folder).predict(PAIRS)
    replace, allowed = Path.replace, iter(range(files_written))

    def replace_until_interrupted(path, target):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", replace_until_interrupted)
    with pytest.raises(KeyboardInterrupt):
        default.save(folder)
    assert_array_equal(stsnn.load(folder).predict(PAIRS), before)
    assert not list(folder.glob("*.partial"))


def flip_a_bit(folder):
    path = next(folder.glob("table.*"))
    content = bytearray(path.read_bytes())
    content[-1] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (flip_a_bit, r"table\.vectors\..* does not match its checksum"),
        (lambda f: next(f.glob("head.*")).write_bytes(b""), "head.* does not match"),
        (lambda f: next(f.glob("folding.*")).unlink(), "cannot read .*folding"),
        (lambda f: (f / "stsnn.json").unlink(), "not a checkpoint"),
        (lambda f: (f / "stsnn.json").write_text('{"format'), "not JSON"),
        (lambda f: (f / "stsnn.json").write_text("[]"), "damaged"),
        (lambda f: edit_manifest(f, files={}), "lacks 'folding'"),
        (lambda f: edit_manifest(f, feature_names=["x"]), "feature names"),
        (lambda f: edit_manifest(f, config={}), "damaged: a config has"),
        (lambda f: edit_manifest(f, format_version=99), "version 99.*upgrade stsnn"),
        (shutil.rmtree, r"neither a shipped model \(.*default.*\) nor a folder"),
    ],
)
def test_damage_is_named_in_one_line(folder, damage, message):
    damage(folder)
    with pytest.raises(stsnn.CheckpointError, match=message) as error:
        stsnn.load(folder)
    assert "\n" not in str(error.value)


def test_saving_over_a_file_is_refused(default, tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(stsnn.CheckpointError, match="cannot save"):
        default.save(tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"
