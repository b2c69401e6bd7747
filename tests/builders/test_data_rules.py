"""What a model may learn from, and the folders that it learns from."""

import dataclasses
import re
import shutil
from pathlib import Path

import pytest
import torch

from stsnn.builders.corpora import sources
from stsnn.builders.corpora.folder import CorpusFolder
from stsnn.builders.corpora.held_out import HeldOut, read_held_out, tab_separated
from stsnn.builders.distillation.context import BuildContext
from stsnn.builders.distillation.data import _samples
from stsnn.builders.recipe import corpus_files
from stsnn.errors import InputError
from tests.builders.tiny_data import HELD_OUT_FILES, write_data, write_files

CASES = sorted((Path(__file__).parents[1] / "cases").glob("*.tsv"))
SETTINGS = {
    "max_words": 8,
    "sentences": {"*.txt.gz": 99, "*.pairs.tsv.gz": 99},
    "more_sentences": {},
}


def test_held_out_sentences_are_dropped_however_they_are_typed():
    texts = ["A Man sings!", "to move fast; to run", "go up", "a dog runs", "A dog runs.", "cafe"]
    held_out = HeldOut(["a man sings", "to run.", "go up; rise", "", "Café"])
    assert held_out.distinct_and_unseen(texts) == ["a dog runs"]


@pytest.mark.parametrize("name", [*HELD_OUT_FILES, "cases.tsv"])
def test_a_sentence_of_any_held_out_file_removes_its_pair_or_text(tmp_path, name):
    pairs = [("It leaks", "one"), ("two", "it leaks."), ("kept left", "kept right")]
    rated = [f"g\theadlines\t2016\t1\t3\t{a}\t{b}" for a, b in pairs]
    rated += [f"g\t{source}\t2012\t1\t3\tnot\tallowed" for source in ("MSRpar", "MSRvid")]
    files = {
        "cases.tsv": [],
        name: ["4.0\tsome text\tIT LEAKS!"],
        "stsb/sts-train.csv": rated,
        "paws/train.tsv": ["sentence1\tsentence2\tlabel", *(f"{a}\t{b}\t1" for a, b in pairs)],
        "corpus/a.txt.gz": ["it  leaks", "kept text"],
        "corpus/b.pairs.tsv.gz": ["it leaks\tno more\tx", "no more\tit leaks\tx", "a b\tc d\ty"],
    }
    held_out = read_held_out(write_data(tmp_path, files), [tmp_path / "cases.tsv"])
    assert sources.stsb_train(tmp_path, held_out) == [(*pairs[2], 3)]
    assert sources.paws_train(tmp_path, held_out) == [(*pairs[2], 1)]
    context = BuildContext(tmp_path, tmp_path, torch.device("cpu"), tmp_path / "corpus")
    found = [sample[1:3] for sample in _samples(SETTINGS, held_out, 0, context)]
    assert found == [(["kept text"], []), (["a b", "c d"], ["y"])]


def test_the_public_training_pairs_keep_the_rules(data):
    if not all((data / name).exists() for name in ("paws", "matching", "semrel")):
        pytest.skip("needs paws/, matching/ and semrel/ among the public data (docs/building.md)")

    def key(text):
        return re.sub("[^a-z0-9]", "", text.lower())

    patterns = "stsb/sts-dev*", "stsb/sts-test*", "sts20*/*.test.tsv", "sick/SICK*", "paws/dev*"
    patterns += "matching/*.tsv", "semrel/dev*", "sts2012/SMTeuroparl.train.tsv"
    paths = [path for pattern in patterns for path in data.glob(pattern)]
    unseen = {key(cell) for path in paths + CASES for row in tab_separated(path) for cell in row}
    held_out = read_held_out(data, CASES)
    stsb, paws = sources.stsb_train(data, held_out), sources.paws_train(data, held_out)
    assert min(len(stsb), len(paws)) > 2000
    assert not unseen & {key(text) for pair in stsb + paws for text in pair[:2]}
    rows = tab_separated(data / "stsb/sts-train.csv")
    microsoft = {(row[5], row[6]) for row in rows if row[1].startswith("MSR")}
    assert len(microsoft) > 1900
    assert not microsoft & {pair[:2] for pair in stsb}


def test_only_default_needs_its_tuning_sets(tmp_path, monkeypatch):
    write_data(tmp_path, {"stsb/sts-dev.csv": ["it leaks"]})
    for name in ("paws", "matching"):
        shutil.rmtree(tmp_path / name)
    with pytest.raises(InputError, match=r"paws/dev.tsv, matching/.*docs/building.md"):
        read_held_out(tmp_path)
    source = dataclasses.replace(sources.SOURCES["masc"], read=lambda _: ["It leaks.", "Kept."])
    monkeypatch.setitem(sources.SOURCES, "masc", source)
    (path,) = corpus_files(["masc"], BuildContext(tmp_path, tmp_path, torch.device("cpu")))
    assert path.read_text() == "Kept.\n"


def test_any_folder_in_the_corpus_form_is_read_with_or_without_a_readme(tmp_path):
    files = {
        "mine.txt.gz": ["\ufeffZoë sings\r", "", '"quoted'],
        "mine.pairs.tsv.gz": ["a b\tc d\tmy label\r"],
        "notes.txt": ["passed over"],
    }
    folder = CorpusFolder(write_files(tmp_path, files))
    assert (folder.text_files, folder.pair_files) == (["mine.txt.gz"], ["mine.pairs.tsv.gz"])
    assert folder.texts("mine.txt.gz") == ["Zoë sings", '"quoted']
    assert folder.pairs("mine.pairs.tsv.gz") == [("a b", "c d", "my label")]
    assert folder.credit("mine.txt.gz") == {"name": "mine.txt.gz", "terms": "not stated"}

    readme = ["# Mine", "| a | b |", "| `mine.txt.gz` | Songs | 2 | Doe 2020 | CC0 |"]
    folder = CorpusFolder(write_files(tmp_path, {"README.md": readme}))
    assert folder.credit("mine.txt.gz") == {"name": "mine.txt.gz (Doe 2020)", "terms": "CC0"}
    assert folder.credit("mine.pairs.tsv.gz")["terms"] == "not stated"


def test_a_folder_in_another_form_is_refused_by_name(tmp_path):
    with pytest.raises(InputError, match=r"no NAME\.txt\.gz"):
        CorpusFolder(tmp_path)
    folder = CorpusFolder(write_files(tmp_path, {"two.pairs.tsv.gz": ["a b\tc d"]}))
    with pytest.raises(InputError, match=r"two\.pairs\.tsv\.gz: expected text, text and label"):
        folder.pairs("two.pairs.tsv.gz")
