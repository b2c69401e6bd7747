import re
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

import stsnn
from tests.helpers import random_pairs

PAIRS = [pair for pair in random_pairs(150) if all(pair)]


def write(labels, name="mine.tsv"):
    rows = zip(PAIRS, labels, strict=False)
    Path(name).write_text(
        "text1\ttext2\tlabel\n" + "".join(f"{a}\t{b}\t{y}\n" for (a, b), y in rows)
    )
    return name


@pytest.mark.parametrize("options", [{}, {"method": "gradient", "epochs": 5}])
def test_prints_held_out_figures_and_saves_a_fit_on_all_rows(run, default, options):
    labels = (40 + 8 * default.predict(PAIRS)).round(1).tolist()
    flags = [part for name, value in options.items() for part in (f"--{name}", value)]
    result = run("fit", write(labels), "-o", "tuned", "--label-range", 0, 100, *flags)
    assert "texts from columns 'text1' and 'text2', gold from column 'label'" in result.err
    header, before, after = (line.split() for line in result.out.splitlines())
    assert header[-3:] == ["Pearson", "Spearman", "RMSE"]
    assert int(before[1]) == pytest.approx(len(PAIRS) * (0.4 if options else 1), rel=0.1)
    assert float(after[-1]) < float(before[-1])
    expected = default.fit(PAIRS, labels, label_range=(0, 100), **options).predict(PAIRS)
    assert_allclose(stsnn.load("tuned", "cpu").predict(PAIRS), expected, atol=1e-3)
    assert {path.name for path in Path().iterdir()} == {"mine.tsv", "tuned"}


def test_binary_labels_get_a_threshold(run, default):
    flags = default.predict(PAIRS) > 3
    result = run(
        "fit", write(str(flag).upper() for flag in flags), "-o", "tuned", "--label-range", 0, 1
    )
    threshold = float(re.search(r"threshold: ([\d.]+);", result.out)[1])
    assert ((stsnn.load("tuned").predict(PAIRS) >= threshold) == flags).mean() > 0.9
    assert re.search(r"AUC +average precision +threshold +precision +recall", result.out)
    assert re.findall(r"^(\w+) +(score|equivalence) ", result.out, re.M) == [
        (when, output) for when in ("before", "after") for output in ("score", "equivalence")
    ]


def test_labels_that_teach_nothing_get_a_warning(run):
    result = run("fit", write([1, 2, 5] * 50), "-o", "tuned")
    assert (result.code, Path("tuned").is_dir()) == (0, True)
    assert "warning: the fit was no better than its parent" in result.err


@pytest.mark.parametrize(
    ("labels", "flags", "message"),
    [
        ([1, 2, 80] * 10, "", "mine.tsv, line 4: the gold score is 80, not from 0 to 5"),
        ([1, 2, 3, 4], "", "need 20 labelled pairs"),
        ([0, 1] * 15, "", "label range"),
        ([1, 2] * 15, "--label-range 5 0", "lowest, highest"),
        ([1, 2] * 15, "--train word_vectors", "train: not for ridge"),
        ([1, 2] * 15, "--method forest", "ridge or gradient"),
    ],
)
def test_a_failure_is_one_line_and_saves_nothing(run, labels, flags, message):
    result = run("fit", write(labels), "-o", "tuned", *flags.split())
    assert (result.code, result.out, result.err.count("\n"), Path("tuned").exists()) == (
        1,
        "",
        1,
        False,
    )
    assert message in result.err
