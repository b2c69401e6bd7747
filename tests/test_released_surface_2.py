"""What the release that brought format 2 adds to `test_released_surface`. Never take away.

Nothing here depends on the shipped `default`, as a shipped name may move to a better model.
"""

import csv
import inspect
import json
import sys
from pathlib import Path

import numpy as np
import pytest
import typer.main
from numpy.testing import assert_allclose

import stsnn
from stsnn.cli import app, main
from tests import grouped
from tests.engines import require

MODEL = Path(__file__).parent / "storage" / "format_2" / "released" / "plain"
DOOR, TRAIN, FILM = TEXTS = ["The door is locked", "The train is late", "The film starts soon"]
TYPO, DENIAL = "The trian is late", "The train is not late"

# Later releases may add arguments that have defaults, after these.
SIGNATURES = {
    "load": "model='default', device='auto', *, engine='auto'",
    "load_index": "folder, device='auto', *, engine='auto'",
    "Scorer.score": "a, b, domain=None",
    "Scorer.predict": "pairs, batch_size=None, domain=None, *, skip_errors=False",
    "Scorer.equivalence": "pairs, batch_size=None, domain=None, *, skip_errors=False",
    "Scorer.features": "pairs, batch_size=None, *, skip_errors=False",
    "Scorer.explain": "a, b, domain=None",
    "Scorer.similarity_matrix": "left, right, *, domain=None",
    "Scorer.encode": "texts",
    "Scorer.index": "texts, ids=None, *, domain=None",
    "Scorer.match": "left, right, top_k=1, min_score=None, one_to_one=False, *, domain=None",
    "Scorer.rank": "query, documents, top_k=10, *, domain=None",
    "Scorer.deduplicate": "texts, threshold=4.5, *, against=None, min_equivalence=None, "
    "merge_contrasts=False, domain=None",
    "Scorer.fit": "pairs, labels, method='ridge', domains=None, *, label_range=None, seed=0",
    "Scorer.fit_groups": "texts, groups, *, seed=0",
    "Scorer.save": "folder",
    "Scorer.export": "path, domain=None, *, format='torchscript'",
    "Index.add": "texts, ids=None",
    "Index.remove": "ids",
    "Index.save": "folder",
    "Index.search": "queries, top_k=10, min_score=None, equivalent=False",
}
READING = "--header --no-header --delimiter --quoting --encoding --sheet --skip-errors"
SCORING = f"--model --device --domain {READING}"
LABELS = "--columns --label --gold --decimal-comma --decimal-point --label-range"
FLAGS = {
    "score": f"{SCORING} --engine --columns -o --equivalence --ray --within-file",
    "evaluate": f"{SCORING} {LABELS} --engine --json --plot --bootstrap --within-file",
    "explain": "--model --device --domain --json --html",
    "fit": f"{SCORING} {LABELS} -o --group --column --seed",
    "export": "--model --domain -o --format",
    "match": f"{SCORING} --engine --columns -o --output --top-k --min-score --one-to-one",
    "dedupe": f"{SCORING} --engine --column -o --removed --against --groups --threshold "
    "--min-equivalence --merge-contrasts",
}


@pytest.fixture(scope="module")
def scorer():
    return stsnn.load(MODEL, "cpu")


def same(actual, expected):
    assert_allclose(actual, expected, atol=1e-3)


def positions(found):
    return [[hit["corpus_id"] for hit in hits] for hits in found]


@pytest.mark.parametrize("name", SIGNATURES)
def test_arguments_keep_their_names_order_and_defaults(name):
    owner, _, call = name.rpartition(".")
    function = getattr(getattr(stsnn, owner) if owner else stsnn, call)
    parameters = list(inspect.signature(function).parameters.values())[bool(owner) :]
    written = [p.name if p.default is p.empty else f"{p.name}={p.default!r}" for p in parameters]
    positional, _, named = SIGNATURES[name].partition(", *, ")
    positional = positional.split(", ")
    assert written[: len(positional)] == positional
    assert all(p.kind is p.POSITIONAL_OR_KEYWORD for p in parameters[: len(positional)])
    assert set(filter(None, named.split(", "))) <= set(written)
    others = parameters[len(positional) :]
    assert all(p.default is not p.empty or p.kind is p.VAR_KEYWORD for p in others)


@pytest.mark.parametrize("name", FLAGS)
def test_flags_are_accepted(name):
    command = typer.main.get_command(app).commands[name]
    accepted = {flag for option in command.params for flag in option.opts + option.secondary_opts}
    assert set(FLAGS[name].split()) <= accepted


def test_engines(engine, tmp_path):
    scorer = stsnn.load(MODEL, "cpu", engine=engine)
    scorer.index(TEXTS).save(tmp_path)
    assert scorer.engine == engine
    assert positions(stsnn.load_index(tmp_path, "cpu", engine=engine).search([TYPO], 1)) == [[1]]
    assert scorer.module is not None
    assert scorer.engine == "tensor"


def test_equivalence(scorer):
    values = scorer.equivalence([(TRAIN, TYPO), (TRAIN, DENIAL), (TRAIN, None)], skip_errors=True)
    assert values.dtype == np.float32
    assert_allclose(values, [1, 0, np.nan], atol=0.02)
    why = scorer.explain(TRAIN, DENIAL)
    same(why.equivalence, values[1])
    (word,) = why.differences
    assert (word.text, DENIAL[word.start : word.end], word.side) == ("not", "not", "right")
    same(word.strength, 1 - values[1])


def test_encode(scorer):
    vectors = scorer.encode([TRAIN, ""])
    assert vectors.dtype == np.float32
    same(np.linalg.norm(vectors, axis=1), [1, 0])


def test_index(scorer, tmp_path):
    index = scorer.index([DOOR, TRAIN], ["door", 7])
    index.add([FILM], ["film"])
    index.remove(["door"])
    index.save(tmp_path)
    for each in (index, stsnn.load_index(tmp_path)):
        assert isinstance(each, stsnn.Index)
        assert len(each) == 2
        (first, second), none = each.search([DENIAL, ""])
        assert (first["corpus_id"], first["id"], first["text"], none) == (1, 7, TRAIN, [])
        same(first["score"], scorer.score(DENIAL, TRAIN))
        assert 1 >= first["relevance"] > second["relevance"] >= 0
        assert positions(each.search([FILM, DOOR], min_score=4.5)) == [[2], []]
        assert positions(each.search([TYPO, DENIAL], equivalent=True)) == [[1], []]


def test_match(scorer):
    assert positions(scorer.match([DENIAL, TRAIN], TEXTS)) == [[1], [1]]
    assert positions(scorer.match([DENIAL, TRAIN], TEXTS, 2, 4.5)) == [[], [1]]
    assert positions(scorer.match([DENIAL, TRAIN], [TRAIN], one_to_one=True)) == [[], [0]]


def test_deduplicate(scorer):
    result = scorer.deduplicate([DOOR, DOOR, TYPO], against=[FILM, TRAIN])
    assert (result.kept, result.removed) == ([0, 1], {2: 1})
    same(result.scores[2], scorer.score(TYPO, TRAIN))
    assert scorer.deduplicate([TRAIN, DENIAL], 1).kept == [0, 1]
    assert scorer.deduplicate([TRAIN, DENIAL], 1, min_equivalence=0).kept == [0]


def test_fit_report(scorer):
    texts, groups = grouped.TEXTS, np.array(grouped.GROUPS)
    left, right = np.random.default_rng(0).integers(len(texts), size=(2, 300))
    pairs = [(texts[a], texts[b]) for a, b in zip(left, right, strict=True)]
    report = scorer.fit(pairs, groups[left] == groups[right], label_range="binary").fit_report
    assert scorer.fit_report is None
    assert report.is_better in (True, False)
    assert 0 <= report.kept <= 1
    assert 0 <= report.accuracy <= 1
    for figures, by_output in zip((report.before, report.after), report.yes_no, strict=True):
        assert np.isfinite([figures.pearson, figures.spearman, figures.rmse]).all()
        for each in (by_output["score"], by_output["equivalence"]):
            shares = [each.auc, each.average_precision, each.precision, each.recall]
            assert all(0 <= share <= 1 for share in shares)
            assert 0 <= each.threshold <= 5


@pytest.fixture
def run(monkeypatch, capfd, tmp_path):
    """Runs the command in this process, beside two files of texts, and returns what it prints."""
    monkeypatch.chdir(tmp_path)
    write("faq.csv", [["text", "key"], *zip(TEXTS, "abc", strict=True)])
    write("asked.csv", [["text", "shop"], [TRAIN, "x"], [TYPO, "y"], [DENIAL, "x"]], ";")

    def run_command(line):
        monkeypatch.setattr(sys, "argv", ["stsnn", *line.split(), "--model", str(MODEL)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capfd.readouterr()
        assert not stop.value.code, err
        return out

    return run_command


def write(name, rows, delimiter=","):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)


def column(name, file="out.tsv"):
    with Path(file).open(encoding="utf-8-sig", newline="") as lines:
        return [row[name] for row in csv.DictReader(lines, delimiter="\t")]


def test_score_and_evaluate_commands(run, scorer):
    pairs = [(TRAIN, TYPO), (TRAIN, DENIAL), (DOOR, DOOR), (DOOR, FILM)]
    rows = [[*pair, label] for pair, label in zip(pairs, ["1,000", "0,000"] * 2, strict=True)]
    write("pairs.csv", [["a", "b", "mark"], *rows], "|")
    reading = "pairs.csv --delimiter | --quoting none --header --columns a b --engine tensor"
    run(f"score {reading} --equivalence -o out.tsv")
    same(np.array(column("equivalence"), float), scorer.equivalence(pairs))
    labels = "--label mark --decimal-comma --label-range 0 1"
    (report,) = json.loads(run(f"evaluate {reading} {labels} --json --bootstrap 0"))["files"]
    for output in ("score", "equivalence"):
        figures = report["binary"][output]
        same([figures[name] for name in ("auc", "average_precision", "precision", "recall")], 1)
        assert 0 < figures["threshold"] < 5


def test_match_command(run, scorer):
    files = "asked.csv faq.csv --delimiter ; --delimiter auto -o out.tsv"
    run(f"match {files} --columns text 1")
    assert (column("shop"), column("match_key")) == (["x", "y", "x"], ["b"] * 3)
    same(float(column("similarity")[2]), scorer.score(DENIAL, TRAIN))
    run(f"match {files} --top-k 2")
    assert column("shop") == [*"xxyyxx"]
    run(f"match {files} --one-to-one --min-score 4.5")
    assert column("match_text") == [TRAIN, "", ""]


@pytest.mark.parametrize(
    ("options", "name", "expected"),
    [
        ("", "text", [TRAIN, DENIAL]),
        ("--against faq.csv", "text", [DENIAL]),
        ("--groups", "group", ["1", "1", "2"]),
        ("--threshold 1 --min-equivalence 0", "text", [TRAIN]),
        ("--column text --column shop", "text", [TRAIN, TYPO, DENIAL]),
    ],
)
def test_dedupe_command(run, options, name, expected):
    run(f"dedupe asked.csv -o out.tsv {options}")
    assert column(name) == expected


def test_fit_on_groups_call_and_command(run, scorer):
    tuned, pair = scorer.fit_groups(grouped.TEXTS, grouped.GROUPS, seed=1), grouped.JARGON[0]
    assert tuned.score(*pair) > scorer.score(*pair) + 0.1
    write("tickets.csv", [["body", "team"], *zip(grouped.TEXTS, grouped.GROUPS, strict=True)])
    run("fit tickets.csv --group team --column body --seed 1 -o mine")
    same(stsnn.load("mine").score(*pair), tuned.score(*pair))


def test_native_export_call_and_command(run, scorer):
    require("native")
    scorer.export("called.stsnn", format="native")
    run("export --format native -o model.stsnn")
    assert Path("model.stsnn").read_bytes().startswith(b"stsnnnat")
    assert Path("model.stsnn").read_bytes() == Path("called.stsnn").read_bytes()
