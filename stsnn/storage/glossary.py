"""A glossary as an edit of a stored spelling table, which needs no torch. See docs/glossary.md."""

import copy
import dataclasses
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from stsnn.errors import ConfigError
from stsnn.storage.arrays import Arrays, StoredCheckpoint

MAX_WORDS = 8  # in a long form

Words = tuple[str, ...]  # folded

# Stored bits of `tables.spelling_flags`, whose package imports torch
WORD, SHORT, INITIALS, DECISIVE, ACCENTED, AFTER_NAME = 1, 2, 4, 32, 1024, 1 << 24
_GUESSED = SHORT | INITIALS | AFTER_NAME
_SOURCE = {"name": "a glossary", "terms": "not stated"}


class Meaning(NamedTuple):
    word: str
    reading: Words

    @property
    def shortens(self) -> bool:
        """Whether the word is the short form. It is not in `without` for `w/o`."""
        return len(self.word) <= sum(map(len, self.reading))


def spelling_part(stored: StoredCheckpoint) -> str:
    if not (spelling := stored.manifest["config"].get("spelling")):
        raise ConfigError(
            "this model has no spelling table, so it cannot take a glossary;"
            " `default` and the models that are fine-tuned from it have one"
        )
    return f"table.{spelling['table']}"


def words_with_fixed_accents(stored: StoredCheckpoint) -> set[str]:
    """The table's words that would be other words with an accent."""
    table = stored.parts[spelling_part(stored)]
    words = zip(_words(table), table["flags"].tolist(), strict=True)
    return {word for word, flags in words if not flags & ACCENTED}


def with_meanings(
    stored: StoredCheckpoint, meanings: Sequence[Meaning], accented: Iterable[str]
) -> StoredCheckpoint:
    """A copy in which each word stands for its readings, and `accented` words ignore accents."""
    part = spelling_part(stored)
    table = _Table(stored.parts[part])
    by_word: dict[str, list[Meaning]] = {}
    for meaning in sorted(set(meanings)):
        by_word.setdefault(meaning.word, []).append(meaning)
    # Longest first, so that in a chain of short forms each takes a key that no longer changes.
    for word in sorted(by_word, key=len, reverse=True):
        table.define(word, by_word[word])
    for word in sorted(accented):
        row = table.row(word)
        table.flags[row] |= ACCENTED
    manifest = copy.deepcopy(stored.manifest)
    manifest["sources"].setdefault(part, []).append(dict(_SOURCE))
    parts = stored.parts | {part: table.arrays()}
    return dataclasses.replace(stored, manifest=manifest, parts=parts)


def _words(table: Arrays) -> list[str]:
    return table["spellings"].tobytes().decode().split("\n")


class _Table:
    """The arrays of `Spellings` as lists. New words go last, so that no row number changes."""

    def __init__(self, stored: Arrays) -> None:
        self.stored, self.words = stored, _words(stored)
        self.rows = {word: row for row, word in enumerate(self.words)}
        self.flags, self.classes, self.standards, self.lemmas = (
            stored[name].tolist() for name in ("flags", "classes", "standards", "lemmas")
        )
        self.shared_standards = {at for row, at in enumerate(self.standards) if at != row}
        self.long_forms: dict[int, list[list[int]]] = {}
        for row, *reading in stored["long_forms"].tolist():
            self.long_forms.setdefault(row, []).append([at for at in reading if at >= 0])

    def row(self, word: str) -> int:
        if word not in self.rows:
            self.rows[word] = row = len(self.words)
            self.words.append(word)
            self.flags.append(DECISIVE)  # as it was while it was unknown
            self.classes.append(0)
            self.standards.append(row)
            self.lemmas.append(row)
        return self.rows[word]

    def define(self, word: str, meanings: Sequence[Meaning]) -> None:
        is_new, row = word not in self.rows, self.row(word)
        readings = [list(map(self.row, meaning.reading)) for meaning in meanings]
        if not any(meaning.shortens for meaning in meanings):
            kept = self.long_forms.get(row, [])
            self.long_forms[row] = readings + [own for own in kept if own not in readings]
            return
        self.long_forms[row] = readings
        self.flags[row] &= ~_GUESSED
        if row in self.shared_standards or word[0].isdigit():
            return  # other spellings have its key, or its value is its key
        if len(readings) > 1:
            keys = [[self.standards[at] for at in reading] for reading in readings]
            if [self.standards[row]] not in keys:
                self.standards[row] = row
            return
        # With one reading it takes that one's key, which its other short forms then share.
        # Several words get a row of their own for this, which no word of a text can match.
        long = self.row(" ".join(meanings[0].reading))
        self.standards[row] = self.standards[long]
        self.shared_standards.add(self.standards[long])
        if is_new:
            self.flags[row] |= self.flags[long] & ~(_GUESSED | WORD)
            self.classes[row], self.lemmas[row] = self.classes[long], self.lemmas[long]

    def arrays(self) -> Arrays:
        listed = [[row, *own] for row, readings in self.long_forms.items() for own in readings]
        width = max([self.stored["long_forms"].shape[1], *map(len, listed)])
        row_sizes = self.stored["row_sizes"].tolist()
        changed = {
            "spellings": list("\n".join(self.words).encode()),
            "flags": self.flags,
            "classes": self.classes,
            "standards": self.standards,
            "lemmas": self.lemmas,
            "long_forms": np.reshape(
                [own + [-1] * (width - len(own)) for own in listed], (-1, width)
            ),
            "row_sizes": row_sizes + [0] * (len(self.words) - len(row_sizes)),
        }
        return self.stored | {
            name: np.array(values, self.stored[name].dtype) for name, values in changed.items()
        }
