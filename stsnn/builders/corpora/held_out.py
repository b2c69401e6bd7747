"""Keeping every dev and test sentence out of the text that tables are built from."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from stsnn.errors import InputError

TRANSFER_SUITE = (
    "sick/SICK_test_annotated.txt",
    *(f"sts2012/{name}.test.tsv" for name in ("OnWN", "SMTnews", "SMTeuroparl")),
    *(f"sts2013/{name}.test.tsv" for name in ("OnWN", "FNWN")),
    *(f"sts2014/{name}.test.tsv" for name in ("OnWN", "tweet-news")),
)
# The files of tests/cases that trained parts are measured or tuned on, and so never see
HELD_OUT_CASES = tuple(
    f"{name}.tsv"
    for name in ("contrasts", "decisive", "details", "tuning_contrasts", "tuning_details")
)

_FILES = ("stsb/sts-dev.csv", "stsb/sts-test.csv", "sick/SICK_test_annotated.txt")
_TUNING_FILES = (  # of `default` alone
    "paws/dev.tsv",
    "semrel/dev.tsv",
    "sts2012/SMTeuroparl.train.tsv",
    *(
        f"matching/{name}.{part}.tsv"
        for name in ("abt-buy", "banking77", "curekart")
        for part in ("corpus", "queries")
    ),
)
_FOLDERS = ("sts2012", "sts2013", "sts2014")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


class HeldOut:
    """Matches texts by their letters and digits, whatever their case, accents and spacing.

    Texts are matched clause by clause too, since OnWN's sentences are parts of WordNet's glosses.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        self.keys = {key for text in texts for key in _clause_keys(text)} - {""}

    def __contains__(self, text: str) -> bool:
        return not self.keys.isdisjoint(_clause_keys(text))

    def distinct_and_unseen(self, texts: Iterable[str]) -> list[str]:
        kept: dict[str, str] = {}
        for text in texts:
            if self.keys.isdisjoint(keys := _clause_keys(text)):
                kept.setdefault(keys[0], text)
        return list(kept.values())


def read_held_out(
    data: Path, cases: Iterable[Path] = (), needs_tuning_sets: bool = True
) -> HeldOut:
    """Every cell of every dev and test file. A set that is absent is an error, not a leak."""
    files = [*_FILES, *(n for n in _TUNING_FILES if needs_tuning_sets or (data / n).exists())]
    if absent := [name for name in (*files, *_FOLDERS) if not (data / name).exists()]:
        raise InputError(
            f"{data} lacks {', '.join(absent)}, whose sentences must be kept out of training; "
            "docs/building.md says how to get each"
        )
    paths = [*(data / name for name in files), *cases]
    for folder in _FOLDERS:
        paths += [path for path in (data / folder).iterdir() if path.name.endswith(".test.tsv")]
    return HeldOut(cell for path in paths for row in tab_separated(path) for cell in row)


def tab_separated(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8") as file:
        return [line.rstrip("\n").split("\t") for line in file]


def _clause_keys(text: str) -> list[str]:
    """The whole text's first."""
    folded = unicodedata.normalize("NFKD", text).casefold()
    clauses = [folded, *folded.split(";")] if ";" in folded else [folded]
    return [_NOT_ALPHANUMERIC.sub("", clause) for clause in clauses]
