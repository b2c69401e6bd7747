import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import stsnn
from stsnn.builders.corpora.held_out import tab_separated
from stsnn.storage.manifest import SHIPPED, shipped_names
from tests.helpers import EDGE_PAIRS, needs_cuda, random_pairs, tensors

ROOT = Path(__file__).parents[2]
PAIRS = [("Zoë paid 5 € in Łódź", "Zoe spent five euros"), *EDGE_PAIRS, *random_pairs(100)]


def close(actual, expected, tolerance=1e-4):
    assert_allclose(actual, expected, atol=tolerance, rtol=0, equal_nan=False)


def columns(pairs):
    return [left for left, _ in pairs], [right for _, right in pairs]


def random_unicode(count):
    generator = random.Random(0)
    ranges = [(0, 0x7F), (0x20, 0x20), (0x80, 0x36F), (0x370, 0xD7FF), (0xE000, 0x10FFFF)]

    def text():
        chosen = generator.choices(ranges, k=generator.randint(0, 30))
        return "".join(chr(generator.randint(*bounds)) for bounds in chosen)

    return [(text(), text()) for _ in range(count)]


def in_a_host(path, jobs):
    path.with_suffix(".json").write_text(json.dumps(jobs), encoding="utf-8")
    host = Path(__file__).with_name("exported_job.py")
    command = [sys.executable, "-I", host, path, path.with_suffix(".json")]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


@pytest.fixture(scope="module")
def path(default, tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "model.pt"
    default.export(path)
    return path


@pytest.fixture(scope="module")
def model(path):
    return torch.jit.load(path)


@pytest.mark.parametrize("name", shipped_names())
def test_a_host_without_stsnn_gets_the_librarys_scores_from_four_threads(name, data, tmp_path):
    scorer = stsnn.load(name, "cpu")
    domain = scorer.domains[0] if name in ("klue", "deeppurple") else None
    scorer.export(tmp_path / "model.pt", domain)
    stsb = [(row[5], row[6]) for row in tab_separated(data / "stsb/sts-test.csv")]
    longest = "élan vital " * 682 + "dog runs"
    many = random_pairs(500, max_words=90) + random_pairs(9500 if name == "default" else 0)
    jobs = [[], PAIRS[:1], PAIRS, stsb, random_unicode(200), [(longest, longest[:-1])], many]
    for pairs, scores in zip(jobs, in_a_host(tmp_path / "model.pt", jobs), strict=True):
        close(scores, scorer.predict(pairs, domain=domain))


def test_the_three_methods_agree_with_the_library(default, model):
    close(model(*columns(PAIRS)), default.predict(PAIRS))
    close(model.features(*columns(PAIRS)), default.features(PAIRS))
    assert model.features([], []).shape == (0, len(default.feature_names))
    left, left_offsets, right, right_offsets = tensors(PAIRS)
    sliced = model.score_bytes(left, left_offsets[3:].int(), right, right_offsets[3:])
    close(sliced, default.predict(PAIRS[3:]))


def test_it_cuts_many_pairs_into_chunks_and_counts_rows_across_them(default, path):
    model = torch.jit.load(path)
    model.cpu_chunk_bytes = 500
    close(model(*columns(PAIRS)), default.predict(PAIRS))
    with pytest.raises(torch.jit.Error, match=f"row {len(PAIRS)}: the right text is not UTF-8"):
        model(*columns([*PAIRS, ("a", b"\xff")]))


def test_it_describes_itself_and_is_small(default, path):
    files = {"stsnn.json": ""}
    model = torch.jit.load(path, _extra_files=files)
    about = json.loads(files["stsnn.json"])
    assert model.feature_names == about["feature_names"] == default.feature_names
    assert (model.stsnn_version, model.max_text_bytes) == (stsnn.__version__, 8192)
    assert about["sources"]["head"][0]["terms"]
    assert path.stat().st_size <= 1.1 * sum(
        x.stat().st_size for x in (SHIPPED / "default").iterdir()
    )


def test_a_fine_tuned_model_exports_its_moved_vectors(default, tmp_path):
    labels = 0.7 * default.predict(PAIRS)  # a fit to noise would be shrunk to nothing
    tuned = default.fit(PAIRS, labels, "gradient", train="word_vectors", epochs=1, validation=0)
    tuned.export(tmp_path / "tuned.pt")
    scores = torch.jit.load(tmp_path / "tuned.pt")(*columns(PAIRS))
    close(scores, tuned.predict(PAIRS))
    assert np.abs(scores.numpy() - default.predict(PAIRS)).max() > 0.01


@pytest.mark.parametrize(
    ("left", "right", "message"),
    [
        (["a", "b"], ["a"], "2 left texts, but 1 right"),
        (["a", "é" * 4097], ["a", "b"], "row 1: the left text has 8194 bytes, over the limit"),
        (["a", "b"], ["a", b"caf\xe9"], "row 1: the right text is not UTF-8"),
    ],
)
def test_bad_texts_raise_in_the_host(model, left, right, message):
    with pytest.raises(torch.jit.Error, match=message):
        model(left, right)


@pytest.mark.parametrize(
    ("data", "offsets", "message"),
    [
        (b"abc", [0, 2, 4], "within the data's 3 bytes"),
        (b"abc", [-1, 2, 3], "within the data"),
        (b"abc", [0, 3, 2], "row 1: the left offsets must not decrease"),
        (b"abc", [0.0, 1.0, 3.0], "int32 or int64"),
        (b"abc", [[0, 1, 3]], "one-dimensional"),
        (b"abc", torch.zeros(0).long(), "one more item"),
        ("aé".encode(), [0, 2, 3], "row 0: the left text is not UTF-8"),
        (b"a" * 9000, [0, 1, 9000], "row 1: the left text has 8999 bytes"),
        (torch.ones(3), [0, 1, 3], "uint8"),
    ],
)
def test_bad_tensors_raise_in_the_host(model, data, offsets, message):
    data = torch.tensor(list(data), dtype=torch.uint8) if isinstance(data, bytes) else data
    with pytest.raises(torch.jit.Error, match=message):
        model.score_bytes(data, torch.as_tensor(offsets), *tensors(PAIRS[:2])[2:])


def test_a_file_that_fails_its_probes_replaces_nothing(default, tmp_path, monkeypatch):
    (tmp_path / "model.pt").write_text("the old one")
    monkeypatch.setattr("stsnn.tables.vectors.WordVectors.compact", lambda t: t.log_weights.zero_())
    with pytest.raises(stsnn.CheckpointError, match="scores would be off"):
        default.export(tmp_path / "model.pt")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["the old one"]


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
def test_the_cpp_example(default, path, tmp_path):
    # conda's PyTorch links to libraries in the environment's own folders.
    root = (Path(torch.__file__).parent / "lib/libc10.so").resolve().parents[1]
    program = tmp_path / "score_pairs"
    flags = f"-std=c++20 -I{root}/include -L{root}/lib -Wl,-rpath,{root}/lib -ltorch_cpu -lc10"
    subprocess.run(
        ["g++", ROOT / "scripts/score_pairs.cpp", "-o", program, *flags.split()], check=True
    )

    def run(text):
        return subprocess.run([program, path], input=text, capture_output=True, check=False)

    printed = run("".join(f"{left}\t{right}\n" for left, right in PAIRS).encode()).stdout
    close([float(line) for line in printed.split()], default.predict(PAIRS))
    refused = run(b"a\tcaf\xe9\n")
    assert refused.returncode == 1
    assert b"row 0: the right text is not UTF-8" in refused.stderr


@needs_cuda
def test_it_moves_to_cuda(default, path):
    for model in (torch.jit.load(path, map_location="cuda"), torch.jit.load(path).to("cuda")):
        for _ in range(3):
            close(model(*columns(PAIRS)).cpu(), default.predict(PAIRS), 1e-3)
        close(model.score_bytes(*tensors(PAIRS, "cuda")).cpu(), default.predict(PAIRS), 1e-3)
