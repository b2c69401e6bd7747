import itertools
import json
import shutil
from pathlib import Path

import pytest

import stsnn
from tests.storage import pin_index

FIRST = pin_index.FOLDER.with_name("index_1")
TEXTS = ["How do I reset my password?", "When does the shop open?", "", "A secret of 12 words"]
QUERIES = ["When is the store open?", "I forgot my password"]


@pytest.fixture
def folder(tmp_path):
    """A saved index with a small model."""
    return shutil.copytree(FIRST / "exact", tmp_path / "index")


def edit(folder, change):
    manifest = json.loads((folder / "index.json").read_bytes())
    change(manifest)
    (folder / "index.json").write_text(json.dumps(manifest))


def test_a_saved_index_gives_the_same_hits_without_the_shipped_models(
    shipped, tmp_path, monkeypatch
):
    index = shipped.index(TEXTS, ["a", 1, "1", 2**70], domain=next(iter(shipped.domains), None))
    index.save(tmp_path)
    for name in ("borrowed_model", "shipped_ranker", "shipped_rule"):
        monkeypatch.delattr(f"stsnn.search.index.{name}")
    loaded = stsnn.load_index(tmp_path, "cpu", engine=shipped.engine)
    assert (len(loaded), loaded.search(QUERIES)) == (4, index.search(QUERIES))


@pytest.mark.parametrize("kind", pin_index.KINDS)
@pytest.mark.parametrize("pinned", [FIRST, pin_index.FOLDER], ids=["1", "2"])
def test_each_format_keeps_its_hits(pinned, kind):
    found = stsnn.load_index(pinned / kind, "cpu").search(pin_index.QUERIES, top_k=2)
    expected = json.loads((pinned / "hits.json").read_bytes())[kind]
    assert all(0 <= hit.pop("probability") <= 1 for hits in found for hit in hits)
    assert found == [[pytest.approx(hit, abs=1e-4) for hit in hits] for hits in expected]


def test_the_first_format_gains_the_respellings_that_the_second_stores(tmp_path):
    """So the fingerprints of stored texts are also still those that a query gets."""
    folder = shutil.copytree(pin_index.FOLDER / "exact", tmp_path / "index")
    stored = stsnn.load_index(folder)._contents.arrays()["respellings"]
    edit(folder, lambda manifest: [manifest.pop("sha256"), manifest["arrays"].pop("respellings")])
    with pytest.raises(stsnn.CheckpointError, match="lacks 'respellings'"):
        stsnn.load_index(folder)
    edit(folder, lambda manifest: manifest.update(index_version=1))
    stsnn.load_index(folder).save(folder)
    assert json.loads((folder / "index.json").read_bytes())["index_version"] == 2
    assert stsnn.load_index(folder)._contents.arrays()["respellings"].tolist() == stored.tolist()


@pytest.mark.parametrize("kind", pin_index.KINDS)
def test_a_loaded_index_changes_and_is_saved_over_its_own_files(kind, tmp_path):
    folder = shutil.copytree(pin_index.FOLDER / kind, tmp_path / kind)
    (folder / "notes.txt").write_text("mine")
    count = len(list(folder.iterdir()))
    index, untouched = stsnn.load_index(folder), stsnn.load_index(folder)
    before = untouched.search(QUERIES)
    index.add(TEXTS, list("wxyz"))
    index.remove(["z", "é"])
    index.save(folder)
    assert stsnn.load_index(folder).search(QUERIES) == index.search(QUERIES) != before
    assert untouched.search(QUERIES) == before
    assert len(list(folder.iterdir())) == count
    assert not any(b"A secret" in path.read_bytes() for path in folder.iterdir())


def test_an_empty_index_is_saved(folder):
    index = stsnn.load(pin_index.FOLDER.with_name("format_1") / "checkpoint").index([])
    index.save(folder)
    loaded = stsnn.load_index(folder)
    assert loaded.search(QUERIES) == [[], []]
    loaded.add(TEXTS)
    assert loaded.search(TEXTS[:1])[0][0]["id"] == 0


def test_an_interruption_at_any_file_leaves_the_old_index(folder, monkeypatch):
    index, replace = stsnn.load_index(folder), Path.replace
    before = index.search(QUERIES)
    index.add(TEXTS)

    def replace_one_file(path, target):
        replace(path, target)
        if target.name != "index.json":
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", replace_one_file)
    for interruptions in itertools.count():  # noqa: B007
        try:
            index.save(folder)
            break
        except KeyboardInterrupt:
            assert stsnn.load_index(folder).search(QUERIES) == before
    assert interruptions > 5
    assert stsnn.load_index(folder).search(QUERIES) == index.search(QUERIES) != before


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-1])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: cut_short(*f.glob("index.vectors.*")), "vectors.* does not match its checksum"),
        (lambda f: cut_short(*f.glob("index.model.head.*")), "head.* does not match its checksum"),
        (lambda f: next(f.glob("index.ids.*")).unlink(), "cannot read .*index.ids"),
        (lambda f: (f / "index.json").write_text("{"), "index .* is damaged"),
        (lambda f: edit(f, lambda m: m["arrays"].pop("postings")), "lacks 'postings'"),
        (lambda f: edit(f, lambda m: m.update(index_version=3)), "too new.*upgrade stsnn"),
        (lambda f: edit(f, lambda m: m["settings"]["ranker"].update(type="x")), "too new"),
        (shutil.rmtree, "is not a saved index"),
    ],
)
def test_damage_is_named(folder, damage, message):
    damage(folder)
    with pytest.raises(stsnn.CheckpointError, match=message):
        stsnn.load_index(folder)


def test_another_programs_file_is_not_replaced(folder):
    index = stsnn.load_index(folder)
    (folder / "index.json").write_text("[1]")
    with pytest.raises(stsnn.CheckpointError, match="another program's file"):
        index.save(folder)
    assert (folder / "index.json").read_text() == "[1]"


@pytest.mark.parametrize(
    ("old", "new"), [(b"}", b" "), (b"(", b"'"), (b"<f4", b",f4"), (b"'descr'", b"[1,2,3]")]
)
def test_a_damaged_header_is_named_and_a_save_mends_it(folder, old, new):
    index, (path,) = stsnn.load_index(folder), folder.glob("index.vectors.*")
    content = path.read_bytes()
    path.unlink()  # the index keeps the file that it has mapped
    path.write_bytes(content.replace(old, new, 1))
    with pytest.raises(stsnn.CheckpointError, match=r"vectors.* does not match its checksum"):
        stsnn.load_index(folder)
    index.save(folder)
    assert stsnn.load_index(folder).search(QUERIES) == index.search(QUERIES)


def test_the_manifests_values_are_checked_but_not_its_spacing(folder):
    stsnn.load_index(folder).save(folder)
    edit(folder, lambda manifest: None)
    assert stsnn.load_index(folder).search(QUERIES)[0]
    edit(folder, lambda manifest: manifest["settings"]["ranker"]["gate"][0].__setitem__(0, 0.125))
    with pytest.raises(stsnn.CheckpointError, match=r"index\.json does not match its checksum"):
        stsnn.load_index(folder)


def test_a_write_that_fails_gives_the_systems_reason_and_leaves_the_old_index(folder):
    resource = pytest.importorskip("resource")
    index = stsnn.load_index(folder)
    index.save(folder)
    before = len(index)
    index.add(["word " * 1600] * 40)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, limits[1]))
    try:
        with pytest.raises(stsnn.CheckpointError, match=r"cannot save to .*: File too large"):
            index.save(folder)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert len(stsnn.load_index(folder)) == before
