"""Keeping every dev and test sentence out of the text that tables are built from."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from stsnn.text.strings import split_strings
from stsnn.text.tokenizer import Tokenizer
from stsnn.text.words import hash_texts

TRANSFER_SUITE = (
    "sick/SICK_test_annotated.txt",
    *(f"sts2012/{name}.test.tsv" for name in ("OnWN", "SMTnews", "SMTeuroparl")),
    *(f"sts2013/{name}.test.tsv" for name in ("OnWN", "FNWN")),
    *(f"sts2014/{name}.test.tsv" for name in ("OnWN", "tweet-news")),
)

_FILES = ("stsb/sts-dev.csv", "stsb/sts-test.csv", "sick/SICK_test_annotated.txt")
_FOLDERS = ("sts2012", "sts2013", "sts2014")
_BLOCK = 20_000


def held_out_texts(data: Path) -> list[str]:
    """Every cell of every dev and test file. A set that is absent is an error, not a leak."""
    paths = [data / name for name in _FILES]
    for folder in _FOLDERS:
        paths += [path for path in (data / folder).iterdir() if path.name.endswith(".test.tsv")]
    return [cell for path in paths for row in tab_separated(path) for cell in row]


def distinct_and_unseen(
    texts: Iterable[str], held_out: Iterable[str], tokenizer: Tokenizer
) -> list[tuple[str, int]]:
    """Each text and its number of words, less repeats and texts with a held-out text's words.

    Texts are matched clause by clause too, since OnWN's sentences are parts of WordNet's glosses.
    """
    clauses = [clause for text in held_out for clause in _with_clauses(text)]
    barred = {key for key, words in _keys(clauses, tokenizer) if words}
    candidates = [_with_clauses(text) for text in texts]
    keys = _keys([clause for clauses in candidates for clause in clauses], tokenizer)
    kept: dict[int, tuple[str, int]] = {}
    for clauses in candidates:
        own = [next(keys) for _ in clauses]
        if barred.isdisjoint(key for key, _ in own):
            kept.setdefault(own[0][0], (clauses[0], own[0][1]))
    return list(kept.values())


def tab_separated(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8") as file:
        return [line.rstrip("\n").split("\t") for line in file]


def _with_clauses(text: str) -> list[str]:
    return [text, *text.split(";")] if ";" in text else [text]


def _keys(texts: list[str], tokenizer: Tokenizer) -> Iterator[tuple[int, int]]:
    """A hash of each text's words, and their number."""
    for start in range(0, len(texts), _BLOCK):
        words = split_strings(texts[start : start + _BLOCK], tokenizer).words
        yield from zip(hash_texts(words).tolist(), words.word_offsets.diff().tolist(), strict=True)
