"""Openly licensed sentences to build tables from, kept apart from every dev and test set."""

import dataclasses
import gzip
import random
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from stsnn.builders.spelling import words_of
from stsnn.text.folding import Folding

_HELD_OUT = ("stsb/sts-dev.csv", "stsb/sts-test.csv", "sick/SICK_test_annotated.txt")
_HELD_OUT_FOLDERS = ("sts2012", "sts2013", "sts2014")
_SPACE_BEFORE_CLITIC = re.compile(r" (?=n't\b|' ?(?:s|d|m|re|ve|ll)\b|[.,;:?!%)])|(?<=') (?=s\b)")
_SENTENCE_END = re.compile(r"(?<=[a-z]{2}[.?!])\s+(?=[A-Z])|\n")


@dataclasses.dataclass(frozen=True)
class Source:
    name: str
    terms: str
    read: Callable[[Path], Iterable[str]]  # takes the data folder


def stsb_train(data: Path) -> tuple[list[tuple[str, str]], list[float]]:
    """The pairs and scores of STS-B train, less its non-commercial MSRpar rows."""
    rows = [row for row in _tab_separated(data / "stsb/sts-train.csv") if row[1] != "MSRpar"]
    return [(row[5], row[6]) for row in rows], [float(row[4]) for row in rows]


def held_out_texts(data: Path) -> list[str]:
    """Every cell of every dev and test file. A set that is absent is an error, not a leak."""
    paths = [data / name for name in _HELD_OUT]
    for folder in _HELD_OUT_FOLDERS:
        paths += [path for path in (data / folder).iterdir() if path.name.endswith(".test.tsv")]
    return [cell for path in paths for row in _tab_separated(path) for cell in row]


def select_sentences(
    texts: Iterable[str],
    held_out: Iterable[str],
    folding: Folding,
    *,
    limit: int,
    max_words: int,
    seed: int,
) -> list[str]:
    """Up to `limit` distinct short texts, none of which has the words of a held-out text.

    Glosses are matched clause by clause too, since OnWN's sentences are parts of WordNet's.
    """
    barred = set(words_of([part for text in held_out for part in _with_clauses(text)], folding))
    candidates = [_with_clauses(text) for text in texts]
    spelled = iter(words_of([part for parts in candidates for part in parts], folding))
    chosen: dict[tuple[str, ...], str] = {}
    for parts in candidates:
        forms = [next(spelled) for _ in parts]
        if 2 <= len(forms[0]) <= max_words and barred.isdisjoint(filter(None, forms)):
            chosen.setdefault(forms[0], parts[0])
    return random.Random(seed).sample(list(chosen.values()), min(limit, len(chosen)))


def _with_clauses(text: str) -> list[str]:
    return [text, *text.split(";")] if ";" in text else [text]


def _tab_separated(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8") as file:
        return [line.rstrip("\n").split("\t") for line in file]


def _stsb_sentences(data: Path) -> Iterator[str]:
    for pair in stsb_train(data)[0]:
        yield from pair


def _ewt_sentences(data: Path) -> list[str]:
    with gzip.open(data / "ud-ewt/en_ewt-ud-train.conllu.gz", "rt", encoding="utf-8") as file:
        return re.findall(r"^# text = (.*)$", file.read(), flags=re.MULTILINE)


def _wordnet_examples(_: Path) -> list[str]:
    from nltk.corpus import wordnet

    return [example for synset in wordnet.all_synsets() for example in synset.examples()]


def _wordnet_definitions(_: Path) -> list[str]:
    from nltk.corpus import wordnet

    return [synset.definition() for synset in wordnet.all_synsets()]


def _masc_sentences(_: Path) -> list[str]:
    from nltk.corpus import masc_tagged

    return [_SPACE_BEFORE_CLITIC.sub("", " ".join(words)) for words in masc_tagged.sents()]


def _europarl_sentences(_: Path) -> list[str]:
    from nltk.corpus import europarl_raw

    return _SPACE_BEFORE_CLITIC.sub("", europarl_raw.english.raw()).split("\n")


def _state_union_sentences(_: Path) -> list[str]:
    from nltk.corpus import state_union

    return _SENTENCE_END.split(state_union.raw())


SOURCES = {
    "stsb_train": Source(
        "STS Benchmark train, less MSRpar (Cer et al. 2017)",
        "scores CC BY-SA 4.0; texts under their sources' terms",
        _stsb_sentences,
    ),
    "ud_ewt": Source(
        "English Web Treebank train (Silveira et al. 2014)",
        "annotations CC BY-SA 4.0; only the text is used",
        _ewt_sentences,
    ),
    "wordnet_examples": Source("WordNet 3.0 examples", "WordNet 3.0 licence", _wordnet_examples),
    "wordnet_definitions": Source(
        "WordNet 3.0 definitions", "WordNet 3.0 licence", _wordnet_definitions
    ),
    "masc": Source(
        "Manually Annotated Sub-Corpus of the American National Corpus",
        "free for linguistic education, research and development, commercial development included",
        _masc_sentences,
    ),
    "europarl": Source(
        "Europarl, NLTK's English sample (Koehn 2005)",
        "proceedings of the European Parliament; the sample states no licence",
        _europarl_sentences,
    ),
    "state_union": Source(
        "State of the Union addresses, 1945 to 2006", "public domain", _state_union_sentences
    ),
}
