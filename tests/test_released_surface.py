"""Every call, argument and flag that the first release documents. Add to this; never take away.

Nothing here depends on the exact scores of `default`, as a shipped name may move to a better model.
"""

import csv
import inspect
import json
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import pytorch_lightning as pl
import torch
import typer.main
from numpy.testing import assert_allclose, assert_array_equal

import stsnn
from stsnn.cli import app, main
from stsnn.lightning import PairsDataModule, SimilarityModule
from stsnn.sklearn import SimilarityFeatures, SimilarityRegressor

RELEASED = Path(__file__).parent / "storage" / "format_1" / "released"
SMALL, KLUE, PAPER = (str(RELEASED / name) for name in ("default", "klue", "deeppurple-length"))
PAIRS = json.loads((RELEASED / "pairs.json").read_text(encoding="utf-8"))[:40]
LABELS = np.array([len(a) % 5 for a, _ in PAIRS], float)
A, B, C = "A man is playing a guitar.", "A man plays a guitar.", "Stocks fell on Monday."


@pytest.fixture(scope="module")
def small():
    return stsnn.load(SMALL, "cpu")


@pytest.fixture(scope="module")
def klue():
    return stsnn.load(model=Path(KLUE), device="cpu")


def same(actual, expected):
    assert_allclose(actual, expected, atol=1e-3)


def error_of(scorer, domain=None):
    return np.mean((scorer.predict(PAIRS, domain=domain) - LABELS) ** 2)


def test_load(tmp_path, monkeypatch, small):
    scorer = stsnn.load()
    assert isinstance(scorer, stsnn.Scorer)
    assert isinstance(scorer.module, torch.nn.Module)
    assert scorer.score(A, A) == 5 > scorer.score(A, B) > scorer.score(A, C) >= 0
    monkeypatch.chdir(tmp_path)
    small.save("klue")
    assert stsnn.load("./klue", "auto").domains == []
    assert stsnn.load("klue", "cpu").domains == ["def", "smt", "def+smt", "msr"]


def test_errors(small):
    for name in ("Input", "Row", "Config", "Checkpoint", "Device", "Dependency"):
        assert issubclass(getattr(stsnn, f"{name}Error"), stsnn.StsnnError)
    with pytest.raises(stsnn.CheckpointError):
        stsnn.load("no such model")
    with pytest.raises(stsnn.DeviceError):
        stsnn.load(SMALL, "cuda:99")
    with pytest.raises(stsnn.InputError) as error:
        small.predict([(A, B), (A, None)])
    assert isinstance(error.value, stsnn.RowError)
    assert error.value.row == 1


def test_score_predict_and_features(klue):
    plain, msr = klue.predict(PAIRS), klue.predict(PAIRS, 7, "msr")
    assert plain.dtype == np.float32
    assert np.abs(plain - msr).max() > 0.1
    same(klue.predict(pairs=PAIRS[:2], batch_size=1, domain=[None, "msr"]), [plain[0], msr[1]])
    a, b = PAIRS[0]
    same([klue.score(a, b, "msr"), klue.score(a=a, b=b, domain=None)], [msr[0], plain[0]])
    features = klue.features(PAIRS, 7)
    assert features.shape == (len(PAIRS), len(klue.feature_names))
    rows = [(a, b), (a, None)]
    same(klue.predict(rows, skip_errors=True), [plain[0], np.nan])
    skipped = klue.features(pairs=rows, batch_size=None, skip_errors=True)
    same(skipped, [features[0], features[0] * np.nan])


def test_explain(default, klue):
    texts = ("The bridge is safe today.", "The bridge isn't safe.")
    why = default.explain(*texts)
    assert tuple(why.texts) == texts
    same([why.score, why.base + sum(why.contributions.values())], default.score(*texts))
    for link in why.alignment:
        assert texts[0][link.left.start : link.left.end] == link.left.text
        assert texts[1][link.right.start : link.right.end] == link.right.text
        assert 0 < link.strength <= 1
    assert "bridge" not in [word.text for word in why.unmatched_left + why.unmatched_right]
    negation = next(contrast for contrast in why.contrasts if contrast.kind == "negation")
    assert ([*negation.left], [word.text for word in negation.right]) == ([], ["n't"])
    scores = [klue.explain(A, C, "msr").score, klue.explain(a=A, b=C, domain="msr").score]
    same(scores, klue.score(A, C, "msr"))


def test_matrix_and_rank(klue):
    scores = klue.predict([(A, C), (A, B)], domain="msr")
    matrix = klue.similarity_matrix(left=[A], right=[C, B], domain="msr")
    assert matrix.dtype == np.float32
    same(matrix, [scores])
    same(klue.similarity_matrix([A], [C]), [[klue.score(A, C)]])
    hits = klue.rank(query=A, documents=[C, B], top_k=None, domain="msr")
    assert [(hit["corpus_id"], hit["text"]) for hit in hits] == [(1, B), (0, C)]
    same([hit["score"] for hit in hits], scores[::-1])
    assert [len(klue.rank(A, [B] * 12, *top_k)) for top_k in ([], [3])] == [10, 3]


def test_deduplicate(default, klue):
    result = default.deduplicate([A, C, A.upper()])
    assert (result.kept, result.removed, result.scores[2]) == ([0, 1], {2: 0}, 5)
    texts = ["The shop opens at 9.", "The shop opens at 10."]
    assert klue.deduplicate(texts, 1.0).kept == [0, 1]
    merged = klue.deduplicate(texts=texts, threshold=1.0, merge_contrasts=True, domain="msr")
    same(merged.scores[1], klue.score(*texts, "msr"))


def test_fit_by_ridge_and_save(klue, tmp_path):
    before = klue.predict(PAIRS, domain="msr")
    tuned = klue.fit(PAIRS, LABELS, "ridge", "msr", alpha=1.0)
    assert error_of(tuned, "msr") < error_of(klue, "msr")
    same(tuned.predict(PAIRS), klue.predict(PAIRS))
    assert_array_equal(klue.predict(PAIRS, domain="msr"), before)
    named = {"method": "ridge", "domains": ["msr"] * len(PAIRS), "alpha": 1.0, "seed": 1}
    klue.fit(pairs=PAIRS, labels=20 * LABELS, label_range=(0, 100), **named).save(folder=tmp_path)
    same(stsnn.load(tmp_path).predict(PAIRS, domain="msr"), tuned.predict(PAIRS, domain="msr"))
    binary = klue.fit(PAIRS, LABELS > 2, label_range="binary")
    same(binary.predict(PAIRS), klue.fit(PAIRS, 5.0 * (LABELS > 2)).predict(PAIRS))


@pytest.mark.parametrize(
    ("model", "train", "loss"),
    [
        (SMALL, ["head", "networks", "word_weights", "word_vectors"], "mse"),
        (PAPER, ["head", "affect", "length_gate"], "pearson"),
    ],
    ids=["default", "deeppurple-length"],
)
def test_fit_by_gradient(model, train, loss, tmp_path):
    scorer = stsnn.load(model, "cpu")
    options = {"epochs": 2, "patience": 2, "validation": 0, "batch_size": 20, "temperature": 0.05}
    options |= {"learning_rate": 0.01, "warm_start": False, "resume": tmp_path, "seed": 1}
    tuned = scorer.fit(PAIRS, LABELS, "gradient", train=train, loss=loss, **options)
    assert error_of(tuned) < error_of(scorer)
    assert (tuned.features(PAIRS) != scorer.features(PAIRS)).any()
    assert list(tmp_path.iterdir())


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")  # Lightning's advice
def test_lightning(small):
    options = {"train": "head", "loss": "mse", "learning_rate": 0.01, "temperature": 0.0}
    module = SimilarityModule(scorer=small, alpha=1.0, **options)
    options = {"label_range": (1, 6), "validation": 0.2, "batch_size": 16, "seed": 1}
    data = PairsDataModule(small, PAIRS, LABELS + 1, None, **options)
    PairsDataModule(scorer=small, pairs=PAIRS, labels=LABELS, domains=None)
    quiet = dict.fromkeys(["logger", "enable_checkpointing", "enable_progress_bar"], False)
    trainer = pl.Trainer(max_epochs=2, accelerator="cpu", enable_model_summary=False, **quiet)
    trainer.fit(module, data)
    assert trainer.callback_metrics["val_loss"] > 0
    assert error_of(module.to_scorer()) < error_of(small)


def test_sklearn(small):
    options = {"method": "ridge", "alpha": 1.0, "label_range": (0, 100), "options": {}}
    regressor = SimilarityRegressor(SMALL, device="cpu", **options).fit(X=PAIRS, y=20 * LABELS)
    same(regressor.predict(X=PAIRS) / 20, small.fit(PAIRS, LABELS, alpha=1.0).predict(PAIRS))
    assert isinstance(regressor.scorer_, stsnn.Scorer)
    transformer = SimilarityFeatures(SMALL, device="cpu").fit(PAIRS)
    same(transformer.transform(PAIRS), small.features(PAIRS))
    assert list(transformer.get_feature_names_out()) == small.feature_names
    for kind in (SimilarityRegressor, SimilarityFeatures):
        assert kind().model == "default"
        assert kind(model=SMALL).get_params()["model"] == SMALL


def test_ray_signature():
    pytest.importorskip("ray")
    from stsnn.ray import score_dataset

    signature = inspect.signature(score_dataset)
    defaults = {"device": "cpu", "domain": None, "skip_errors": False, "actors": None}
    call = signature.bind("rows", ("a", "b"))
    call.apply_defaults()
    expected = {"dataset": "rows", "columns": ("a", "b"), "model": "default"} | defaults
    assert expected.items() <= call.arguments.items()
    assert signature.bind("rows", ("a", "b"), "default", **defaults) == signature.bind(**expected)


@pytest.fixture
def run(monkeypatch, capfd, tmp_path):
    """Runs the command in this process, beside files of `PAIRS`, and returns what it prints."""
    monkeypatch.chdir(tmp_path)
    rows = [["x", "y", "mark"], *([*p, 20 * n] for p, n in zip(PAIRS, LABELS, strict=True))]
    with Path("bare.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(row[:2] for row in rows[1:])
    Path("gold.txt").write_text("".join(f"{label}\n" for label in LABELS))
    rows.append([A, "long " * 2000, 20])
    with Path("wide.csv").open("w", encoding="utf-16", newline="") as file:
        csv.writer(file).writerows(rows)
    book = openpyxl.Workbook()
    sheet = book.create_sheet("second")
    for row in rows:
        sheet.append(row)
    book.save("book.xlsx")

    def run_command(line, *arguments):
        monkeypatch.setattr(sys, "argv", ["stsnn", *line.split(), *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capfd.readouterr()
        assert not stop.value.code, err
        return out

    return run_command


def rows_of(name):
    content = Path(name).read_bytes()
    text = content.decode("utf-16" if content.startswith(b"\xff\xfe") else "utf-8-sig")
    return list(csv.reader(text.splitlines()))


ON_KLUE = ("--model", KLUE, "--device", "cpu", "--domain", "msr")
WIDE = "wide.csv --encoding utf-16 --header --skip-errors"
BOOK = "book.xlsx --sheet second --header --skip-errors"
LABELLED = [
    f"{WIDE} --columns x y --label mark --label-range 0 100",
    f"{BOOK} --columns 1 2 --label 3 --label-range 0 100",
    "bare.csv --no-header --gold gold.txt",
]


@pytest.mark.parametrize("source", [f"{WIDE} --columns x y", f"{BOOK} --columns 1 2"])
def test_score_command(run, klue, source):
    run(f"score {source} -o out.csv", *ON_KLUE)
    header, *rows, skipped = rows_of("out.csv")
    assert (header[-1], skipped[-1]) == ("similarity", "")
    same([float(row[-1]) for row in rows], klue.predict(PAIRS, domain="msr"))


def test_within_file(run):
    for command in ("score", "evaluate --gold gold.txt --bootstrap 0"):
        line = f"{command} bare.csv --no-header"
        assert (
            run(line, *ON_KLUE).split("\n")[1]
            != run(line, "--within-file", *ON_KLUE).split("\n")[1]
        )


@pytest.mark.parametrize("source", LABELLED)
def test_evaluate_command(run, klue, source):
    report = json.loads(run(f"evaluate {source} --json --bootstrap 10", *ON_KLUE))
    expected = np.corrcoef(klue.predict(PAIRS, domain="msr"), LABELS)[0, 1]
    same([report["files"][0]["pearson"], report["weighted"]["pearson"]], expected)
    assert report["signature"]


def test_evaluate_plots_several_files(run):
    pytest.importorskip("matplotlib")
    files = "bare.csv bare.csv --no-header --gold gold.txt --gold gold.txt"
    assert run(f"evaluate {files} --plot out.png", *ON_KLUE).count("bare.csv") == 2
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")


def test_explain_command(run, klue):
    why = json.loads(run("explain --json", A, B, *ON_KLUE))
    same(why["score"], klue.score(A, B, "msr"))
    fields = "texts base contributions alignment unmatched_left unmatched_right contrasts"
    assert set(fields.split()) <= set(why)
    run("explain --html why.html", A, B, *ON_KLUE)
    assert "guitar" in Path("why.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("source", LABELLED)
def test_fit_command(run, klue, source):
    run(f"fit {source} -o mine --method ridge --alpha 2 --seed 1", *ON_KLUE)
    expected = klue.fit(PAIRS, LABELS, domains="msr", alpha=2.0).predict(PAIRS, domain="msr")
    same(stsnn.load("mine").predict(PAIRS, domain="msr"), expected)


def test_fit_command_by_gradient(run, small):
    options = "--train head --loss pearson --epochs 1 --learning-rate 0.01 --resume state"
    run(f"fit {LABELLED[2]} -o mine --method gradient {options} --model", SMALL)
    assert error_of(stsnn.load("mine")) < error_of(small)
    assert list(Path("state").iterdir())


@pytest.mark.parametrize("source", [WIDE, BOOK])
def test_dedupe_command(run, source):
    options = "--column x -o kept.csv --removed removed.csv --threshold 4.99 --merge-contrasts"
    run(f"dedupe {source} {options}", *ON_KLUE)
    (header, *removed), (_, *kept) = rows_of("removed.csv"), rows_of("kept.csv")
    assert header[-3:] == ["duplicate_of_row", "duplicate_of", "duplicate_score"]
    assert len(kept) + len(removed) == len(PAIRS) + 1
    assert "Prices rose 3.5 percent." in [row[0] for row in removed]


def test_export_call_and_command(run):
    # Scripting takes seconds for each feature, so this model has few.
    folder = str(RELEASED.parent / "checkpoint")
    scorer = stsnn.load(folder, "cpu")
    with pytest.raises(stsnn.InputError, match="domain"):
        scorer.export("model.pt", "poetry")
    scorer.export(path="called.pt", domain=None)
    same(torch.jit.load("called.pt")([A], [B]), [scorer.score(A, B)])
    run("export -o model.pt --model", folder)
    files = {"stsnn.json": ""}
    model = torch.jit.load("model.pt", _extra_files=files)
    expected = scorer.predict([(A, B)])
    same(model([A], [B]), expected)
    same(model.features([A], [B]), scorer.features([(A, B)]))
    sides = [
        (torch.tensor([*text.encode()]).byte(), torch.tensor([0, len(text)])) for text in (A, B)
    ]
    same(model.score_bytes(*sides[0], *sides[1]), expected)
    assert (model.feature_names, model.max_text_bytes) == (scorer.feature_names, 8192)
    assert not model.domain
    assert model.stsnn_version == stsnn.__version__
    assert json.loads(files["stsnn.json"])["torch_version"] == model.torch_version


COUNTING = "-o --output --window --words --vocabulary --min-count"
FLAGS = {  # those that are too slow to run here, and the long forms of those that are run
    "score": "--ray --output",
    "fit": "--output",
    "export": "--output --domain",
    "dedupe": "--output --no-header",
    "reproduce": "--data --smt --json",
    "build pmi": f"{COUNTING} --form --alpha --max-pairs --wordsim",
    "build contexts": f"{COUNTING} --form --contexts --wordsim",
    "build network": f"{COUNTING} --form --metric --base --neighbours --keep --wordsim",
    "build affect": f"{COUNTING} --form --norms --columns --seeds --contexts",
    "build distributional": f"{COUNTING} --ratings --weighting --contexts --dimensions",
    "build memory": "-o --output --ratings --dimensions",
    "build vectors": "-o --output --vocabulary --wordsim",
    "build model": "-o --output --base --table --select",
}


@pytest.mark.parametrize("name", FLAGS)
def test_other_flags_are_accepted(name):
    command = typer.main.get_command(app)
    for word in name.split():
        command = command.commands[word]
    accepted = {flag for option in command.params for flag in option.opts + option.secondary_opts}
    assert set(FLAGS[name].split()) <= accepted
