"""Random tables with awkward cells, as the usual programs save them, are never misread."""

import csv
import random
import re

import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from stsnn import InputError
from stsnn.files.reading import open_source
from stsnn.files.source import ReadOptions
from stsnn.jobs.score import ScoreOptions, score_file

SENTENCES = ["A dog runs.", "The man is playing a guitar", "It rains, so we stay in.", "Zoë left"]
AWKWARD = [
    *['He said "hi"', '"Go away."', '"Wait', 'stop"', '""', '5" nail', '"Yes," he said'],
    *[
        "Yes, it runs.",
        "a,b",
        "this; that",
        "x;y",
        "p|q",
        "1,000 times",
        "tab\there",
        "back\\slash",
    ],
    *[
        "two\nlines",
        "two\r\nlines",
        'a\t"b"\nc',
        " padded ",
        "",
        "007 again",
        "NA",
        "=1+1",
        "東京🙂",
    ],
]
USUAL = [("text1", "text2"), ("Sentence A", "Sentence B")]
HEADERS = [*USUAL, ("Ground truth", "Prediction"), ("Text (EN)", "Text (MT)"), None]


def by_csv(**dialect):
    def save(path, names, rows):
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, **dialect).writerows([names, *rows] if names else rows)

    return save


def by_pandas(method, **options):
    def save(path, names, rows):
        header = {} if method == "to_json" else {"header": bool(names), "index": False}
        getattr(pd.DataFrame(rows, columns=names), method)(path, **header, **options)

    return save


def by_openpyxl(path, names, rows):
    workbook = openpyxl.Workbook()
    for row in [names, *rows] if names else rows:
        workbook.active.append([cell.replace("\r", "_x000D_") for cell in row])
    for cell in (cell for row in workbook.active for cell in row):
        cell.data_type = "s"
    workbook.save(path)


# Each writer, and the delimiter that the user would name.
WRITERS = {
    "excel.csv": (by_csv(), ","),
    "excel-tab.tsv": (by_csv(dialect="excel-tab"), "\t"),
    "excel-tab.txt": (by_csv(dialect="excel-tab"), "\t"),
    "unix.csv": (by_csv(dialect="unix"), ","),
    "unix.tsv": (by_csv(dialect="unix", delimiter="\t"), "\t"),
    "bars.csv": (by_csv(delimiter="|"), "|"),
    "pandas.csv": (by_pandas("to_csv", encoding="utf-8-sig"), ","),
    "semicolons.csv": (by_pandas("to_csv", sep=";"), ";"),
    "pandas.tsv": (by_pandas("to_csv", sep="\t"), "\t"),
    "records.json": (by_pandas("to_json", orient="records", indent=1), None),
    "records.jsonl": (by_pandas("to_json", orient="records", lines=True), None),
    "book.xlsx": (by_openpyxl, None),
}
OUTPUTS = ["csv", "tsv", "jsonl", "parquet", "xlsx"]
TABLES = 15


def random_table(rng, has_names):
    def text():
        first = rng.choice(SENTENCES)
        return rng.choice([first, first, rng.choice(AWKWARD), f"{rng.choice(AWKWARD)} {first}"])

    pairs = [(text(), text()) for _ in range(rng.randint(2, 6))]
    pairs = [pair if any(pair) else ("", "Go") for pair in pairs]
    names = rng.choice(HEADERS[:-1] if has_names else HEADERS)
    if rng.random() < 0.5:
        return names, pairs, pairs
    return names and (*names, "id"), [(*pair, f"00{n}") for n, pair in enumerate(pairs)], pairs


def rows_of(path, options):
    with open_source(path, options) as source:
        blocks = source.blocks(range(len(source.schema)))
        return [row for b in blocks for row in zip(*(c.tolist() for c in b.columns), strict=True)]


def settled(attempt, settings):
    """The result, once each option that a refusal names is given; and how many that took."""
    options = {}
    while True:
        try:
            return attempt(ReadOptions(**options)), len(options)
        except InputError as error:
            named = set(re.findall(r"--(\w+)", str(error))) & set(settings) - set(options)
            if not named:
                raise
            options |= {name: settings[name] for name in named}


@pytest.mark.parametrize("name", WRITERS)
def test_a_table_keeps_its_scores_and_cells_or_is_refused_by_naming_an_option(
    default, tmp_path, name
):
    (save, delimiter), path, rng, unaided = WRITERS[name], tmp_path / name, random.Random(name), 0
    for number in range(TABLES):
        names, rows, pairs = random_table(rng, has_names=".json" in name)
        save(path, names, rows)
        output = tmp_path / f"out.{OUTPUTS[number % len(OUTPUTS)]}"
        settings = {"header": bool(names), "quoting": "csv", "columns": ("1", "2")}

        def score(options, output=output):
            return score_file(default._runner, path, output, options, ScoreOptions(), "")

        unaided += settled(score, {**settings, "delimiter": delimiter})[1] == 0
        settings["delimiter"] = (
            "\t" if output.suffix == ".tsv" else ";" if delimiter == ";" else ","
        )
        written, _ = settled(lambda options, output=output: rows_of(output, options), settings)
        assert [row[:-1] for row in written] == rows, path.read_bytes()
        assert_allclose([float(row[-1]) for row in written], default.predict(pairs), atol=1e-4)
    assert unaided >= TABLES / 3
