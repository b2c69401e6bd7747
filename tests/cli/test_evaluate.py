import json
from pathlib import Path

import pytest
from scipy.stats import pearsonr, spearmanr
from sklearn.metrics import average_precision_score, roc_auc_score

ROWS = [
    ("A man sings.", "A guy is singing.", 4.5),
    ("Two dogs run.", "A dog sleeps.", 1.5),
    ("Snow fell", "She baked a cake", 0.0),
    ("A woman cuts onions", "A woman slices an onion", 4.75),
]


def table(template, header=""):
    return header + "".join(template.format(*row) + "\n" for row in ROWS)


LAYOUTS = {
    "semeval.tsv": table("{2}\t{0}\t{1}"),
    "label-last.txt": table("{0}\t{1}\t{2}\r"),
    "stsb.csv": table("main-news\theadlines\t2013\t0024\t{2}\t{0}\t{1}")[:-1] + "\tmore\tfields\n",
    "sick.txt": table(
        "6\t{0}\t{1}\t{2}\tNEUTRAL", "id\tsentence_A\tsentence_B\trelatedness_score\te\n"
    ),
    "decimal-commas.csv": table("{0};{1};{2}", "text1;text2;Score\n").replace(".5", ",5"),
    "own-similarity.csv": table("{0},{1},{2}", "text1,text2,similarity\n"),
    "lines.jsonl": table('{{"a": "{0}", "b": "{1}", "label": {2}}}'),
}


def report(result):
    assert result.code == 0
    return json.loads(result.out)


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_gives_scipys_figures(run, default, name):
    Path(name).write_text(LAYOUTS[name])
    figures = report(run("evaluate", name, "--json"))["files"][0]
    scores, labels = default.predict([row[:2] for row in ROWS]), [row[2] for row in ROWS]
    assert (figures["file"], figures["pairs"]) == (name, 4)
    assert figures["pearson"] == pytest.approx(pearsonr(scores, labels)[0], abs=1e-5)
    assert figures["spearman"] == pytest.approx(spearmanr(scores, labels)[0])


def test_the_table_has_a_row_a_file_and_counts_rows_without_a_label(run):
    Path("one.tsv").write_text(LAYOUTS["semeval.tsv"])
    Path("two.tsv").write_text(
        "\tA cat sits.\tA cat.\n" + LAYOUTS["semeval.tsv"] * 2 + "21.5\t\t\n"
    )
    result = run("evaluate", "one.tsv", "two.tsv", "--bootstrap", "0")
    header, one, two, weighted, signature = (line.split() for line in result.out.splitlines())
    assert header == ["file", "pairs", "Pearson", "Spearman", "RMSE"]
    assert (one[1], two[1], weighted[2]) == ("4", "8", "12")
    assert one[2:] == two[2:] == weighted[3:]
    assert signature[0].startswith("stsnn:")
    assert result.err.splitlines() == [
        "stsnn: one.tsv: texts from columns 2 and 3, gold from column 1",
        "stsnn: two.tsv: texts from columns 2 and 3, gold from column 1",
        "stsnn: two.tsv: rows left out: 2",
    ]


def test_intervals_a_label_range_and_a_plot(run):
    Path("a$1$.tsv").write_text(LAYOUTS["semeval.tsv"] * 10)
    Path("percent.tsv").write_text("".join(f"{20 * gold}\t{a}\t{b}\n" for a, b, gold in ROWS) * 10)
    plain = report(run("evaluate", "a$1$.tsv", "--json", "--plot", "plot.svg"))["weighted"]
    low, high = plain["intervals"]["rmse"]
    assert low < plain["rmse"] < high
    assert f"({low:.3f}, {high:.3f})" in run("evaluate", "a$1$.tsv").out
    assert "a$1$.tsv" in Path("plot.svg").read_text()
    scaled = report(run("evaluate", "percent.tsv", "--json", "--label-range", 0, 100))["weighted"]
    assert scaled["rmse"] == pytest.approx(plain["rmse"])


def write_answers(no, yes, answers=(1, 1, 0, 0)):
    lines = [f"{a},{b},{(no, yes)[n]}\n" for (a, b, _), n in zip(ROWS, answers, strict=True)]
    Path("in.csv").write_text("a,b,label\n" + "".join(lines) + "No label,No label,\n")


@pytest.mark.parametrize(
    ("no", "yes", "flags"),
    [
        (0, 1, []),
        (0, 5, []),
        (1, 4, []),
        (0, 1, ["--label-range", 0, 5]),
        ("no", "Yes", []),
        ("FALSE", "TRUE", ["--label-range", 0, 1]),
        (-1, 1, ["--label-range", -1, 1]),
    ],
)
def test_yes_and_no_get_scikit_learns_figures(run, default, no, yes, flags):
    write_answers(no, yes)
    found = report(run("evaluate", "in.csv", "--json", "--bootstrap", 0, *flags))["files"][0]
    pairs, answers = [row[:2] for row in ROWS], [1, 1, 0, 0]
    assert (found["pairs"], found["left_out"]) == (4, 1)
    for output, measure in (("score", default.predict), ("equivalence", default.equivalence)):
        values, figures = measure(pairs), found["binary"][output]
        assert figures["auc"] == pytest.approx(roc_auc_score(answers, values))
        assert figures["average_precision"] == pytest.approx(
            average_precision_score(answers, values)
        )
        assert figures["recall"] == (values[:2] >= figures["threshold"]).mean()


@pytest.mark.parametrize("labels", [(1, 1, 1, 1), (0, 1, 5, 5)])
def test_other_labels_are_not_yes_and_no(run, labels):
    lines = [f"{a},{b},{label}\n" for (a, b, _), label in zip(ROWS, labels, strict=True)]
    Path("in.csv").write_text("a,b,label\n" + "".join(lines))
    found = report(run("evaluate", "in.csv", "--json", "--bootstrap", 0))["files"][0]
    assert "binary" not in found


@pytest.mark.parametrize(
    ("model", "outputs"), [("default", ["score", "equivalence"]), ("klue", ["score"])]
)
def test_yes_and_no_add_a_table_and_draw_curves(run, model, outputs):
    write_answers(0, 1, answers=(1, 0, 0, 1))
    Path("graded.tsv").write_text(LAYOUTS["semeval.tsv"])
    flags = "--bootstrap", 0, "--plot", "plot.svg", "--model", model
    usual, added = run("evaluate", "in.csv", "graded.tsv", *flags).out.split("\n\n")
    header, *lines, signature = (line.split() for line in added.splitlines())
    assert (len(usual.splitlines()), header[2], signature[0][:6]) == (4, "AUC", "stsnn:")
    assert [line[:2] for line in lines] == [["in.csv", output] for output in outputs]
    assert lines[0][2:4] == lines[0][5:] == ["1.0000", "1.0000"]
    picture = Path("plot.svg").read_text()
    assert all(label in picture for label in ("recall", "gold score", f"{outputs[-1]} ≥"))


def test_an_undefined_correlation_is_null_and_explained(run):
    result = run("evaluate", "-", "--json", stdin=table("3\t{0}\t{1}").encode())
    assert report(result)["weighted"]["pearson"] is None
    assert "all equal" in result.err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no pairs"),
        (table("{0}\t{1}"), "--label"),
        ("1\ta dog\ta cat\n2\ta man\ta boy\n", "--label"),
        ("907\ta dog\ta cat\n215\ta man\ta boy\n", "--label"),
        ('a,b,score\nx,y,"1,000"\nx,z,3\n', "--decimal-comma or --decimal-point"),
        (table("7\t{0}\t{1}", "id\ta\tb\n"), "--label; the columns are 'id'"),
        (table("{2}\t{0}\t{1}") + "high\ta b\tc d\n", "line 5: 'high' is not a number"),
        (table("\t{0}\t{1}", "score\ta\tb\n"), "no row has two texts and a gold score"),
    ],
)
def test_unusable_labels_are_named(run, content, message):
    result = run("evaluate", "-", stdin=content.encode())
    assert (result.code, result.out, result.err.count("\n")) == (1, "", 1)
    assert message in result.err


@pytest.mark.parametrize("output", ["out.csv", "out.tsv", "out.jsonl", "out.parquet", "out.xlsx"])
def test_our_own_scores_are_never_taken_as_gold(run, output):
    Path("human.csv").write_text(table("{0},{1},{2}", "text1,text2,human\n"))
    Path("bare.csv").write_text(table("{0},{1}"))
    for name in ("bare.csv", "human.csv"):
        run("score", name, "-o", output)
        for result in (run("evaluate", output), run("fit", output, "-o", "tuned")):
            assert result.code == 1
            assert "--label" in result.err
    found = report(run("evaluate", output, "--label", "human", "--json"))["files"][0]
    assert found["columns"] == {"texts": ["text1", "text2"], "label": "human", "gold_file": None}


def test_label_picks_the_column(run):
    content = table("{2}\t-{2}\t{0}\t{1}", "mine\ttheirs\ta\tb\n").encode()
    mine, theirs = (
        report(run("evaluate", "-", "--json", "--label", label, stdin=content))["weighted"][
            "pearson"
        ]
        for label in ("mine", "2")
    )
    assert mine == pytest.approx(-theirs)


def test_every_public_labelled_file_is_read_whole(run, data):
    patterns = ("sts201*/*.tsv", "stsb/*.csv", "sick/SICK*", "wordsim/*")
    paths = [path for pattern in patterns for path in sorted(data.glob(pattern))]
    assert paths
    for path, figures in zip(
        paths, report(run("evaluate", "--json", "--bootstrap", "0", *paths))["files"], strict=True
    ):
        rows = len(path.read_bytes().splitlines()) - ("SICK" in path.name)
        assert (figures["pairs"], figures["left_out"]) == (rows, 0), path
        assert figures["spearman"] > 0.25, path


def test_stsb_dev_keeps_its_floor_through_score(run, data):
    path = data / "stsb/sts-dev.csv"
    labels = [float(line.split(b"\t")[4]) for line in path.read_bytes().splitlines()]
    scores = [float(line) for line in run("score", path).out.splitlines()]
    assert spearmanr(scores, labels)[0] >= 0.875
