"""Runs the installed command's main jobs on the native engine, in an empty folder.

python scripts/check_install.py
"""

import csv
import io
import json
import shutil
import subprocess
import sysconfig
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

# A saved model keeps its scores in every release and on every platform.
PINNED = Path(__file__).resolve().parents[1] / "tests/storage/format_2"
QUESTIONS = ["How do I reset my password?", "Where is the café in Łódź?", "When do you open?"]


def run(folder: Path, *arguments: str) -> str:
    command = shutil.which("stsnn", path=sysconfig.get_path("scripts"))
    if command is None:
        raise SystemExit("this Python has no stsnn command")
    words = [command, *arguments, "--device", "cpu", "--engine", "native"]
    return subprocess.check_output(words, cwd=folder).decode()


def write(path: Path, rows: Iterable[Sequence[str]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def read(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(path.read_bytes().decode(), newline="")))


def expect(job: str, holds: bool, found: object) -> None:
    if not holds:
        raise SystemExit(f"{job} gave {found!a}")
    print(f"{job}: ok")


def check_score(folder: Path) -> None:
    pinned = json.loads((PINNED / "spelled.json").read_bytes())
    write(folder / "pairs.csv", [("text1", "text2"), *(row[:2] for row in pinned)])
    run(folder, "score", "pairs.csv", "-o", "scored.csv", "--model", str(PINNED / "spelled"))
    scores = [float(row["similarity"]) for row in read(folder / "scored.csv")]
    gaps = [abs(score - row[2]) for score, row in zip(scores, pinned, strict=True)]
    expect("score with a saved model", all(gap < 1e-3 for gap in gaps), scores)

    others = ["How can I reset my password?", "It rains."]
    write(folder / "pairs.csv", [("text1", "text2"), *((QUESTIONS[0], text) for text in others)])
    alike, unlike = map(float, run(folder, "score", "pairs.csv").split())
    expect("score", alike > 4 and unlike < 2, (alike, unlike))


def check_match(folder: Path) -> None:
    asked = ["What time do you open?", "I forgot my password", "Find me the Łódź café"]
    write(folder / "asked.csv", zip(["text", *asked]))
    write(folder / "faq.csv", zip(["text", *QUESTIONS]))
    run(folder, "match", "asked.csv", "faq.csv", "--one-to-one", "-o", "matched.csv")
    found = [row["match_text"] for row in read(folder / "matched.csv")]
    expect("match", found == [QUESTIONS[2], *QUESTIONS[:2]], found)


def check_dedupe(folder: Path) -> None:
    write(folder / "repeats.csv", zip(["text", *QUESTIONS, "how can I reset my password"]))
    run(folder, "dedupe", "repeats.csv", "-o", "kept.csv")
    kept = [row["text"] for row in read(folder / "kept.csv")]
    expect("dedupe", kept == QUESTIONS, kept)


def main() -> None:
    for check in (check_score, check_match, check_dedupe):
        with tempfile.TemporaryDirectory() as folder:
            check(Path(folder))


if __name__ == "__main__":
    main()
