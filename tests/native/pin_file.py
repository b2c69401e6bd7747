"""Writes `native/tests/format_1`: the small pinned model as a native file, and its scores.

    python -m tests.native.pin_file

Every later release must open that file, so a new format version gets a new folder.
"""

import json
from pathlib import Path

import stsnn
from tests.spelled import phrase_pairs

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "native/tests/format_1"
SMALL_MODEL = ROOT / "tests/storage/format_2/spelled"

if __name__ == "__main__":
    rows = json.loads(SMALL_MODEL.with_suffix(".json").read_text("utf-8"))
    pairs = [(a, b) for a, b, *_ in rows + phrase_pairs() if not {"\t", "\n"} & set(a + b)]
    scorer = stsnn.load(SMALL_MODEL, device="cpu", engine="tensor")
    scorer.export(FOLDER / "model.stsnn", format="native")
    results = zip(pairs, scorer.predict(pairs), scorer.equivalence(pairs), strict=True)
    lines = [f"{a}\t{b}\t{score:.6f}\t{same:.6f}\n" for (a, b), score, same in results]
    (FOLDER / "scores.tsv").write_text("".join(lines), "utf-8")
