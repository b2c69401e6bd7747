"""Runs of rows are read and written as whole columns. That must equal doing it row by row."""

import csv
import io
import random

import numpy as np
import pyarrow as pa
import pytest

from stsnn import InputError
from stsnn.files import delimited, runs
from stsnn.files.cells import six_decimals
from stsnn.files.reading import open_source
from stsnn.files.source import ReadOptions
from stsnn.files.writing import write_rows

WORDS = ["A dog runs.", "It rains", "café", "日本", "7", " "]
MARKS = ['"', '""', ",", ";", "|", "\t", "\n", "\r\n"]
FAULTS = [b'"', b"\r", b"\n", b"\n\n", b"\n \n", b"\t", b",", b"\0", b"\xff", b"\xef\xbb\xbf"]


def random_rows(generator, count):
    pieces = WORDS * 3 + generator.sample(MARKS, generator.randrange(4))
    cells = ("".join(generator.choices(pieces, k=generator.randrange(4))) for _ in range(3 * count))
    return [list(row) for row in zip(cells, cells, cells, strict=True)]


def random_file(generator):
    mark, end = generator.choice("\t\t\t,;|"), generator.choice(["\n", "\r\n"])
    header = ["text1", "text2", generator.choice(["note", 'a "note"'])]
    rows = [header, *random_rows(generator, 40), *[[""] * 3] * generator.choice([0, 0, 9])]
    if generator.random() < 0.15:
        rows.insert(generator.randrange(5, 40), generator.choice([header, header[:2], header * 2]))
    if mark == "\t" and generator.random() < 0.5:
        text = "".join(mark.join(row) + end for row in rows)
    else:
        quoting, file = generator.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), io.StringIO()
        csv.writer(file, delimiter=mark, lineterminator=end, quoting=quoting).writerows(rows)
        text = file.getvalue()
    top = generator.choice(["", "", "\ufeff", f"sep={mark}{end}"])
    content = (top + text.removesuffix(generator.choice(["", end]))).encode()
    for _ in range(generator.choice([0, 0, 1, 2])):
        at = generator.randrange(len(content))
        content = content[:at] + generator.choice(FAULTS) + content[at:]
    return "in.tsv" if mark == "\t" else "in.csv", content


def outcome(path, options, read):
    try:
        with open_source(path, options) as source:
            blocks = read(source, range(len(source.schema)))
            rows = [(list(b.places), [column.tolist() for column in b.columns]) for b in blocks]
            return source.schema.names, source.quoting, source.row_count, rows
    except InputError as error:
        return str(error)


def test_runs_give_the_rows_and_refusals_of_the_csv_module(monkeypatch, tmp_path):
    generator, found, refused = random.Random(0), [], 0

    def counted(*arguments):
        for stretch in runs.find_runs(*arguments):
            found.append(stretch[2] is not None)
            yield stretch

    monkeypatch.setattr(runs, "TOP_BYTES", 1)
    for _ in range(300):
        name, content = random_file(generator)
        (path := tmp_path / name).write_bytes(content)
        quoting = generator.choice([None, None, None, "csv", "none"])
        options = ReadOptions(quoting=quoting, block_rows=generator.choice([1, 7, 100]))
        monkeypatch.setattr(runs, "RUN_BYTES", generator.choice([30, 200, 10_000]))
        monkeypatch.setattr(delimited, "find_runs", counted)
        quick = outcome(path, options, delimited.DelimitedFile.blocks)
        monkeypatch.setattr(delimited, "find_runs", lambda *_: [runs.THE_REST])
        assert quick == outcome(path, options, delimited.GridFile.blocks), content
        refused += isinstance(quick, str)
    assert np.mean(found) > 0.5
    assert 30 < refused < 150


@pytest.mark.parametrize(("suffix", "mark"), [("csv", ","), ("tsv", "\t")])
def test_the_csv_module_reads_back_what_is_written(tmp_path, suffix, mark):
    generator = random.Random(0)
    rows = [["a", "b", "c"], *(row for _ in range(100) for row in random_rows(generator, 20))]
    path, output = tmp_path / "in.csv", tmp_path / f"out.{suffix}"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([*rows, ["the", "last", "row"]])
    with open_source(path, ReadOptions(block_rows=300)) as source:
        write_rows(source, [], ((block, []) for block in source.blocks(range(3))), output)
    with output.open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file, delimiter=mark, strict=True))[:-1] == rows


@pytest.mark.parametrize("others", [[], [None], [-0.0], [9.9999999], [float("nan")]])
def test_scores_are_rounded_as_python_rounds_them(others):
    ties = np.arange(641) / 128
    scores = pa.array([*ties, *np.random.default_rng(0).uniform(0, 5, 5000), *others], pa.float32())
    expected = ["" if score is None else format(score, ".6f") for score in scores[1:].tolist()]
    assert six_decimals(scores[1:]).tolist() == expected
