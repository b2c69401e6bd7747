"""The spelling table, from WordNet, a corpus' usage and the closed classes."""

import collections
import itertools
import math
import re
import string
from collections.abc import Iterator, Mapping
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from stsnn.builders.tables import spelling_lists
from stsnn.builders.tables.compounds import Compounds
from stsnn.builders.tables.word_kinds import COMPLETIONS, add_word_kinds
from stsnn.builders.tables.word_usage import WordUsage
from stsnn.equivalence import word_flags
from stsnn.stored import pack_spellings
from stsnn.tables import spelling_flags
from stsnn.tables.spellings import Spellings

_COARSE_CLASSES = ("unknown", "name", "n", "plural", "v", "ing", "ed", "a", "r", "other")
_SURE = 255
_LIKELY = 220  # WordNet's synonyms reach this, which no hard rule accepts, unless they are names
_SUFFIXES = re.compile(
    r"(.?(ing|ed|er)|ness|ment|a?t?ion|ity|ly|al|age|ance|ence|ful|ic|ical|ish)$"
)


def build_spellings(wordnet: Any, usage: WordUsage, own_classes: int) -> Spellings:
    """The `own_classes` commonest words each have a class; the others share a few."""
    lists = spelling_lists
    written: dict[str, set[str]] = collections.defaultdict(set)  # WordNet's forms of each word
    for synset in wordnet.all_synsets():
        for name in synset.lemma_names():
            if name.isascii() and name.isalpha():
                written[name.lower()].add(name)
    listed = {
        *itertools.chain(*lists.FLAGGED.values(), *lists.SAME_WORDS, *lists.SYNONYMS),
        *lists.LONG_FORMS,
        *lists.ACCENTS_COUNT,
    }
    spelled_out = {word for forms in lists.LONG_FORMS.values() for form in forms for word in form}
    bases = {word: _base_form(word, wordnet) for word in [*usage.counts, *written]}
    in_wordnet = {word for word, base in bases.items() if base in written}
    others = (word for word in usage.counts if word not in in_wordnet)
    words = sorted(
        in_wordnet
        | listed
        | spelled_out
        | {word for word in others if _is_rightly_spelled(word, usage)}
    )
    rows = {word: row for row, word in enumerate(words)}

    flags = {
        word: _open_flags(word, word in in_wordnet, written.get(word, set()), usage)
        for word in words
    }
    for word in listed:
        flags[word] = spelling_flags.WORD * word.isalpha() | (flags[word] & spelling_flags.INITIALS)
    for word in spelled_out - listed:
        flags[word] = flags[word] & ~spelling_flags.SHORT if word.isalpha() else 0
    for word in lists.LONG_FORMS.keys() | lists.UNIT_NAMES:  # no meaning is guessed for these
        flags[word] &= ~spelling_flags.INITIALS
    compounds = Compounds(wordnet, usage)
    for word in words:
        if compounds.is_solid(word, bases.get(word, word), word in in_wordnet):
            flags[word] |= spelling_flags.SOLID
    for flag, group in lists.FLAGGED.items():
        for word in group:
            flags[word] |= flag
    add_word_kinds(flags, wordnet)

    standards = dict(_spelling_variants(words, bases, wordnet))
    standards |= {word: group[0] for group in lists.SAME_WORDS for word in group}
    lemmas = {word: bases[word] for word in in_wordnet if bases[word] in rows and len(word) > 2}
    lemmas |= {word: word for word in itertools.chain(*lists.SYNONYMS)}
    long_forms = {word: [form] for word, form in _clippings(written, usage, wordnet)}
    long_forms |= lists.LONG_FORMS
    form_rows = [
        torch.tensor([rows[word] for word in (short, *form)])
        for short, forms in long_forms.items()
        for form in forms
    ]
    levels = _synonym_levels(
        {lemmas.get(word, word) for word in usage.counts} & set(written), flags, wordnet
    )
    for group in lists.SYNONYMS:
        levels |= dict.fromkeys(itertools.combinations(sorted(group), 2), _SURE)
    levels |= {
        (min(pair), max(pair)): word_flags.COMPLETES
        for pair in COMPLETIONS
        if rows.keys() >= set(pair)
    }
    cells = torch.tensor(sorted((rows[a], rows[b], level) for (a, b), level in levels.items()))

    signs = [word for word in words if not word.isalpha()]
    common = [*signs, *(word for word, _ in usage.counts.most_common(own_classes))][:own_classes]
    classes = {word: at for at, word in enumerate(common, len(_COARSE_CLASSES))}
    return Spellings(
        spellings=pack_spellings(words),
        flags=torch.tensor([flags[word] for word in words], dtype=torch.int32),
        classes=torch.tensor(
            [
                classes.get(word)
                or _coarse_class(word, lemmas.get(word, word), flags[word], wordnet)
                for word in words
            ],
            dtype=torch.int16,
        ),
        standards=torch.tensor([rows[standards.get(word, word)] for word in words]).int(),
        lemmas=torch.tensor([rows[lemmas.get(word, word)] for word in words]).int(),
        long_forms=pad_sequence(form_rows, batch_first=True, padding_value=-1).int(),
        row_sizes=torch.bincount(cells[:, 0], minlength=len(words)),
        columns=cells[:, 1],
        levels=cells[:, 2].to(torch.uint8),
    )


def class_count(own_classes: int) -> int:
    return len(_COARSE_CLASSES) + own_classes


def _base_form(word: str, wordnet: Any) -> str:
    found = (base for pos in "vna" for base in wordnet._morphy(word, pos))
    return next(
        (base for base in found if base != word and (len(base) > 2 or base in ("be", "do", "go"))),
        word,
    )


def _is_rightly_spelled(word: str, usage: WordUsage) -> bool:
    """For a word outside WordNet: seen twice, and a name or no slip of a far commoner word."""
    count = usage.counts[word]
    if count < 2 or _is_name(word, set(), usage) or count >= 100 or len(word) < 4:
        return count >= 2
    splits = [(word[:at], word[at:]) for at in range(1, len(word) + 1)]
    near = [start + rest[1:] for start, rest in splits if rest]
    near += [start + rest[1] + rest[0] + rest[2:] for start, rest in splits if len(rest) > 1]
    near += [
        start + new + rest[cut:]
        for start, rest in splits
        for new in string.ascii_lowercase
        for cut in (0, 1)
    ]
    return max(usage.counts[other] for other in near) < 8 * count


def _is_name(word: str, written: set[str], usage: WordUsage) -> bool:
    if usage.cased[word] >= 2:
        return usage.capitalised[word] > 0.6 * usage.cased[word]
    return word not in written if written else usage.capitalised[word] > 0


def _open_flags(word: str, in_wordnet: bool, written: set[str], usage: WordUsage) -> int:
    is_name, count = _is_name(word, written, usage), usage.counts[word]
    is_odd = not in_wordnet and not is_name and count < 300  # WordNet lacks the closed classes
    is_upper = usage.upper_case[word] >= max(2, 0.05 * usage.cased[word])
    found = {
        spelling_flags.WORD: True,
        spelling_flags.NAME: is_name,
        spelling_flags.SHORT: is_odd or not set(word) & set("aeiouy"),
        spelling_flags.INITIALS: is_odd or is_upper or (word.upper() in written and count < 30),
        spelling_flags.ACCENTED: len(word) >= 4 and usage.accented[word] >= max(2, 0.1 * count),
    }
    return sum(flag for flag, is_set in found.items() if is_set)


def _spelling_variants(
    words: list[str], bases: Mapping[str, str], wordnet: Any
) -> Iterator[tuple[str, str]]:
    known = set(words)
    for word, (pattern, new) in itertools.product(words, spelling_lists.VARIANT_RULES):
        if (other := re.sub(pattern, new, word)) != word and other in known and other in bases:
            ours, theirs = (wordnet.synsets(form) for form in (word, other))
            if ours and theirs and (ours[0] in theirs or theirs[0] in ours):
                yield word, other


def _clippings(
    written: Mapping[str, set[str]], usage: WordUsage, wordnet: Any
) -> Iterator[tuple[str, list[str]]]:
    """Nouns of few senses, whose first has a longer name that is no compound of them: lab, exam."""
    for word in (word for word in written if 3 <= len(word) <= 6 and usage.counts[word]):
        if len(senses := wordnet.synsets(word)) <= 2 and senses[0].pos() == "n":
            names = (name.lower() for name in senses[0].lemma_names())
            rests = {name: name[len(word) :] for name in names if name.startswith(word)}
            longer = [
                name
                for name, rest in rests.items()
                if len(rest) > 2 and usage.counts[name] >= 3 and usage.counts[rest] < 20
                if name in written and not _SUFFIXES.match(rest)
            ]
            if longer:
                yield word, [max(longer, key=usage.counts.__getitem__)]


def _synonym_levels(
    lemmas: set[str], flags: Mapping[str, int], wordnet: Any
) -> dict[tuple[str, str], int]:
    """By two words in alphabetical order: the overlap of their senses, by how common each is."""
    users: dict[Any, list[tuple[str, float]]] = collections.defaultdict(list)
    for word in sorted(lemmas):
        senses = [
            (sense, rank)
            for pos in "nvar"
            for rank, sense in enumerate(wordnet.lemmas(word, pos), 1)
        ]
        weights = [sense.count() + 1 / rank for sense, rank in senses]
        for (sense, _), weight in zip(senses, weights, strict=True):
            users[sense.synset()].append((word, weight / sum(weights)))
    overlaps: dict[tuple[str, str], float] = collections.defaultdict(float)
    for group in users.values():
        for (first, ours), (second, theirs) in itertools.combinations(group, 2):
            if first != second:
                overlaps[first, second] += math.sqrt(ours * theirs)
    return {
        pair: _SURE
        if overlap > 0.9 and flags[pair[0]] & flags[pair[1]] & spelling_flags.NAME
        else round(_LIKELY * min(overlap, 1))
        for pair, overlap in overlaps.items()
        if overlap >= 0.04
    }


def _coarse_class(word: str, lemma: str, flags: int, wordnet: Any) -> int:
    sizes = {pos: len(wordnet._lemma_pos_offset_map.get(lemma, {}).get(pos, [])) for pos in "nvar"}
    name = max(sizes, key=sizes.__getitem__) if any(sizes.values()) else "other"
    if flags & spelling_flags.NAME:
        name = "name"
    elif word != lemma:
        name = (
            "plural"
            if word.endswith("s") or not sizes["v"]
            else "ing"
            if word.endswith("ing")
            else "ed"
        )
    return _COARSE_CLASSES.index(name)
