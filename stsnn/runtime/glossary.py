"""Reading a glossary's entries as a model reads texts, and checking that each of them holds."""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from stsnn.errors import InputError
from stsnn.runtime.engines import runner_for
from stsnn.runtime.extension import extension
from stsnn.runtime.pairs import as_pairs
from stsnn.storage.arrays import StoredCheckpoint
from stsnn.storage.glossary import (
    MAX_WORDS,
    Meaning,
    Words,
    spelling_part,
    with_meanings,
    words_with_fixed_accents,
)
from stsnn.storage.manifest import reading

_MAX_CHARACTERS = 1000
_MOST_NAMED = 10
# Each entry must hold in each of these texts. With it stands the likely cause if it does not.
_CONTEXTS = {
    "{}": "the model's other rules keep the two apart",
    "see {} here": "between other words, one of the two is read in another way",
    "12 {} 7": "beside a number, one of the two is read as a part of that number",
}


class Entry(NamedTuple):
    first: str
    second: str
    place: str = ""  # in a file, for messages

    def problem(self, cause: str) -> str:
        where = f"{self.place}: " if self.place else ""
        return f"{where}cannot use the entry {self.first[:60]!r}: {self.second[:60]!r}, as {cause}"


class Side(NamedTuple):
    words: Words
    marked: frozenset[str]  # those that were written with accents


def as_entries(glossary: Any) -> list[Entry]:
    if not isinstance(glossary, Mapping):
        example = "{'po': 'purchase order'}"
        raise InputError(f"a glossary is a dict such as {example}, not {type(glossary).__name__}")
    entries = []
    for first, value in glossary.items():
        for second in value if isinstance(value, list | tuple) and value else [value]:
            if not isinstance(first, str) or not isinstance(second, str):
                raise InputError(f"the glossary entry {first!r}: {second!r} is not two strings")
            entries.append(Entry(first, second))
    return entries


def with_glossary(stored: StoredCheckpoint, entries: Sequence[Entry]) -> StoredCheckpoint:
    """A model on which every entry holds, or an error that names those that cannot."""
    spelling_part(stored)
    if not entries:
        return stored
    _refuse({entry: cause for entry in entries if (cause := _unreadable(entry))})
    with reading(stored.folder):
        read = _split(stored, [text for entry in entries for text in entry[:2]])
        taken = words_with_fixed_accents(stored)
    taken |= {word for side in read for word in side.words if word not in side.marked}
    sides = {
        entry: sorted(
            read[2 * at : 2 * at + 2], key=lambda x: (len(x.words), len("".join(x.words)))
        )
        for at, entry in enumerate(entries)
    }

    meanings, accented, causes = [], set[str](), {}
    for entry, (short, long) in sides.items():
        if not short.words:
            causes[entry] = "one side has no word"
        elif short.words == long.words:
            accented |= short.marked | long.marked
        elif _obstacle(short, long):
            continue  # other entries or the model's rules may yet make it hold
        elif short.marked & taken:
            causes[entry] = f"without its accents it would also apply to {short.words[0]!r}"
        else:
            meanings.append(Meaning(short.words[0], long.words))
            accented |= short.marked
    edited = with_meanings(stored, meanings, accented)
    for entry, cause in _failures(edited, entries).items():
        causes.setdefault(entry, _obstacle(*sides[entry]) or cause)
    _refuse({entry: causes[entry] for entry in entries if entry in causes})
    return edited


def _unreadable(entry: Entry) -> str:
    if max(len(entry.first), len(entry.second)) > _MAX_CHARACTERS:
        return f"one side has over {_MAX_CHARACTERS:,} characters"
    if any("\ud800" <= character <= "\udfff" for character in entry.first + entry.second):
        return "it holds a lone surrogate"
    return ""


def _obstacle(short: Side, long: Side) -> str:
    """Why the spelling table cannot list the entry, if it cannot."""
    if len(short.words) > 1:
        both = " and ".join(repr(" ".join(side.words)[:60]) for side in (short, long))
        return f"one side must be a single word, and these are read as {both}"
    if len(long.words) > MAX_WORDS:
        return f"one side has {len(long.words)} words, over the limit of {MAX_WORDS}"
    return ""


def _failures(stored: StoredCheckpoint, entries: Sequence[Entry]) -> dict[Entry, str]:
    """The entries whose two sides the model does not take for respellings."""
    cases = list(itertools.product(entries, _CONTEXTS))
    pairs = [(text.format(entry.first), text.format(entry.second)) for entry, text in cases]
    runner = runner_for(dataclasses.replace(stored, fusion=None), "auto", "cpu")
    scores = runner.scores(as_pairs(pairs), None, None, False)
    least = stored.manifest["config"]["spelling"]["respelled_score"] - 1e-4
    failures: dict[Entry, str] = {}
    for (entry, text), score in zip(cases, scores.tolist(), strict=True):
        if score < least:
            failures.setdefault(entry, _CONTEXTS[text])
    return failures


def _refuse(causes: dict[Entry, str]) -> None:
    if problems := [entry.problem(cause) for entry, cause in causes.items()]:
        rest = len(problems) - _MOST_NAMED
        raise InputError("; ".join(problems[:_MOST_NAMED]) + f"; and {rest:,} more" * (rest > 0))


def _split(stored: StoredCheckpoint, texts: list[str]) -> list[Side]:
    """By the model's own tokenizer."""
    arrays = stored.parts["folding"]
    if extension() is None:
        split = _split_by_tensors(stored, texts)
    else:
        split = extension().split({f"text.{name}": arrays[name] for name in arrays}, texts)
    return [
        Side(tuple(word for word, _ in own), frozenset(word for word, marks in own if marks))
        for own in split
    ]


def _split_by_tensors(stored: StoredCheckpoint, texts: list[str]) -> list[list[tuple[str, int]]]:
    import torch

    from stsnn.model.torch_state import plain_torch
    from stsnn.text.strings import spell, split_strings
    from stsnn.text.tokenizer import Tokenizer

    with plain_torch():
        arrays = stored.parts["folding"]
        tokenizer = Tokenizer(**{name: torch.from_numpy(arrays[name].copy()) for name in arrays})
        text = split_strings(texts, tokenizer)
        words = list(zip(spell(text.words), tokenizer.marks(text).tolist(), strict=True))
    return [words[start:end] for start, end in itertools.pairwise(text.words.word_offsets.tolist())]
