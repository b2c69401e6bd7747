import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import stsnn
from stsnn.runtime.runner import Runner
from tests.helpers import random_pairs

PAIRS = [
    ("A man sings a song.", "a man sings a song"),
    ("The shop opens at 9.", "The shop opens at 10."),
    ("A man is playing a guitar.", "A man plays a guitar."),
    ("It is raining in town.", "Stocks fell all day."),
]
READERS = {
    "tsv": lambda path: pd.read_csv(path, sep="\t"),
    "csv.gz": pd.read_csv,
    "jsonl": lambda path: pd.read_json(path, lines=True),
    "parquet": pd.read_parquet,
    "xlsx": lambda path: pd.read_excel(path, engine="openpyxl"),
}


def write_pairs(pairs, **more):
    pd.DataFrame(pairs, columns=["text1", "text2"]).assign(**more).to_parquet("in.parquet")


def both(scorer, pairs):
    calls = scorer.predict, scorer.equivalence
    return np.column_stack([call(pairs, skip_errors=True) for call in calls])


def printed(result):
    assert result.code == 0, result.err
    return np.array([line.split("\t") for line in result.out.splitlines()], float)


@pytest.mark.parametrize("extension", READERS)
def test_the_column_follows_similarity_in_every_format(run, default, extension):
    pairs = [*PAIRS, (None, "skipped")]
    write_pairs(pairs)
    result = run("score", "in.parquet", "-o", f"out.{extension}", "--equivalence", "--skip-errors")
    assert result.err == "stsnn: rows left without a score: 1\n"
    written = READERS[extension](f"out.{extension}")
    assert list(written) == ["text1", "text2", "similarity", "equivalence"]
    assert_allclose(written.iloc[:, 2:].to_numpy(float), both(default, pairs), atol=1e-5)


def test_standard_output_has_two_columns_for_every_model(run, default):
    write_pairs(PAIRS)
    found = printed(run("score", "in.parquet", "--equivalence"))
    assert_allclose(found, both(default, PAIRS), atol=1e-5)
    assert found[0].tolist() == [5, 1]
    assert found[1, 1] < 0.02
    assert found[3, 1] < 0.5
    within = ["score", "in.parquet", "--model", "klue", "--within-file"]
    found = printed(run(*within, "--equivalence"))
    assert_allclose(found[:, :1], printed(run(*within)), atol=1e-5)
    assert_allclose(found[:, 1], np.clip(found[:, 0] - 4, 0, 1) * [1, 0, 1, 1], atol=1e-5)
    write_pairs([(None, "skipped"), PAIRS[0]])
    lines = run("score", "in.parquet", "--equivalence", "--skip-errors").out
    assert lines == "\t\n5.000000\t1.000000\n"


def test_a_column_of_that_name_is_refused_only_with_the_flag(run):
    write_pairs(PAIRS, equivalence=1)
    refused = run("score", "in.parquet", "-o", "out.csv", "--equivalence")
    assert refused.code == 1
    assert "'equivalence' column; rename" in refused.err
    assert not Path("out.csv").exists()
    assert run("score", "in.parquet", "-o", "out.csv").code == 0


def test_a_stopped_run_goes_on_with_both_columns(run, default, monkeypatch):
    monkeypatch.setattr("stsnn.files.source.BLOCK_ROWS", 10)
    pairs = [*PAIRS, *random_pairs(26)]
    write_pairs(pairs)
    command, real, allowed = (
        ["score", "in.parquet", "-o", "out.csv"],
        Runner.scores_and_equivalence,
        iter([1, 2]),
    )

    def failing(*arguments):
        if not next(allowed, 0):
            raise stsnn.DeviceError("too little free memory")
        return real(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Runner, "scores_and_equivalence", failing)
        assert run(*command, "--equivalence").code == 1
    journal = Path(".out.csv.resume").read_bytes()
    assert run(*command, "--equivalence").err.endswith("stopped run: 20\n")
    assert_allclose(pd.read_csv("out.csv").iloc[:, 2:], both(default, pairs), atol=1e-5)
    Path(".out.csv.resume").write_bytes(journal)
    assert run(*command).err == ""
    assert_allclose(pd.read_csv("out.csv").iloc[:, 2:], both(default, pairs)[:, :1], atol=1e-5)


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("dropped", [[], ["similarity"]])
def test_our_own_columns_are_never_taken_as_gold(run, header, dropped):
    write_pairs(PAIRS * 6)
    run("score", "in.parquet", "-o", "out.tsv", "--equivalence")
    table = pd.read_csv("out.tsv", sep="\t", dtype=str).drop(columns=dropped)
    table.to_csv("scored.tsv", sep="\t", header=header, index=False)
    for command in (["evaluate"], ["fit", "-o", "tuned"]):
        result = run(*command, "scored.tsv")
        assert result.code == 1
        assert "--label" in result.err


def test_a_gold_column_is_still_found_beside_equivalence(run):
    write_pairs(PAIRS, gold=[5, 3, 4.5, 0], equivalence=[1, 0, 0.9, 0])
    result = run("evaluate", "in.parquet", "--bootstrap", 0)
    assert "gold from column 'gold'" in result.err


def test_dedupe_trades_safety_for_merges(run, default):
    pair = "A man is playing a guitar on the stage.", "A man is playing a violin on the stage."
    Path("in.txt").write_text("\n".join(pair), encoding="utf-8")
    equivalence = float(default.equivalence([pair])[0])

    def kept(*flags):
        return len(run("dedupe", "in.txt", "--threshold", 1, *flags).out.splitlines())

    assert kept("--min-equivalence", equivalence / 2) == 1
    assert kept("--min-equivalence", (1 + equivalence) / 2) == 2
    assert kept("--min-equivalence", 1, "--merge-contrasts") == 1
    for wrong in ("1.5", "-0.1", "nan"):
        result = run("dedupe", "in.txt", "--min-equivalence", wrong)
        assert (result.code, result.out) == (1, "")
        assert "from 0 to 1" in result.err


def test_explain_shows_equivalence_and_differences_in_every_form(run, default):
    pair = PAIRS[1]
    why = default.explain(*pair)
    assert {(one.side, one.text) for one in why.differences} == {("left", "9"), ("right", "10")}
    lines = run("explain", *pair, "--html", "why.html").out.splitlines()
    page = Path("why.html").read_text(encoding="utf-8")
    assert lines[1] == f"equivalence {why.equivalence:.2f}"
    assert lines[1] in page
    listed = [line.split() for line in lines[lines.index("differences") + 1 :][:2]]
    assert listed == [[f"{one.strength:.2f}", one.side, one.text] for one in why.differences]
    assert '>10</td><td class="quiet">second text' in page
    found = json.loads(run("explain", *pair, "--json").out)
    assert found["equivalence"] == pytest.approx(why.equivalence)
    assert found["differences"] == [vars(one) for one in why.differences]
    assert "differences" not in run("explain", *PAIRS[0]).out


def test_a_sign_is_a_contrast_and_stays_text_in_the_page(run):
    pair = "Alert when pressure > 40", "Alert when pressure < 40"
    assert "  sign: > | <" in run("explain", *pair, "--html", "why.html").out.splitlines()
    page = Path("why.html").read_text(encoding="utf-8")
    assert "<p>sign: &gt; | &lt;</p>" in page
    assert '<td dir="auto">&lt;</td>' in page
