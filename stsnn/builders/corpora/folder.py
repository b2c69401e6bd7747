"""A folder of `NAME.txt.gz`, a text a line, and `NAME.pairs.tsv.gz`: text, text and label."""

import gzip
from pathlib import Path

from stsnn.errors import InputError

LabelledPair = tuple[str, str, str]


class CorpusFolder:
    """Its README.md may credit each file in a table row: file, what, rows, credit, terms."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.text_files = sorted(file.name for file in path.glob("*.txt.gz"))
        self.pair_files = sorted(file.name for file in path.glob("*.pairs.tsv.gz"))
        if not self.text_files + self.pair_files:
            raise InputError(f"{path} has no NAME.txt.gz or NAME.pairs.tsv.gz file")
        readme = path / "README.md"
        lines = readme.read_text(encoding="utf-8").splitlines() if readme.exists() else []
        rows = [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines]
        self._credits = {row[0]: (f"{row[0]} ({row[3]})", row[4]) for row in rows if len(row) >= 5}

    def texts(self, name: str) -> list[str]:
        with gzip.open(self.path / name, "rt", encoding="utf-8-sig") as file:
            return [line.rstrip("\n") for line in file if line.strip()]

    def pairs(self, name: str) -> list[LabelledPair]:
        rows = [line.split("\t") for line in self.texts(name)]
        for row in rows:
            if len(row) != 3:
                raise InputError(f"{self.path / name}: expected text, text and label in {row}")
        return [(left, right, label) for left, right, label in rows]

    def credit(self, name: str, **counts: int) -> dict[str, object]:
        credit, terms = self._credits.get(name, (name, "not stated"))
        return {"name": credit, "terms": terms, **counts}
