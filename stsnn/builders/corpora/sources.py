"""The openly licensed text that the shipped tables are built from."""

import dataclasses
import functools
import gzip
import html
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from stsnn.builders.corpora.held_out import HeldOut, read_held_out, tab_separated
from stsnn.builders.corpora.treebank import read_treebank

EWT = "ud-ewt/en_ewt-ud-{}.conllu.gz"
WORDNET = {"name": "WordNet 3.0", "terms": "WordNet 3.0 licence"}
PAWS = {"name": "PAWS-Wiki (Zhang et al. 2019; Google LLC)", "terms": "free for any purpose"}

RatedPair = tuple[str, str, float]

_MICROSOFT_SETS = ("MSRpar", "MSRvid")  # their terms do not allow CC BY-SA

_SPACE_BEFORE_CLITIC = re.compile(r" (?=n't\b|' ?(?:s|d|m|re|ve|ll)\b|[.,;:?!%)])|(?<=') (?=s\b)")
_SENTENCE_END = re.compile(r"(?<=[a-z]{2}[.?!])\s+(?=[A-Z])|\n")
_DICTIONARY_NOTES = "|".join(
    [
        r"\\[^\\\n]*\\",  # pronunciations
        r"\[[^\]]*\]",  # etymologies and sources
        r"\((?:[A-Z][a-z]*\. ?)+\)",  # subject labels
        r"--[A-Z][^\n]*",  # quoted authors
        r"(?<= )\d+\. ",  # sense numbers
        r"\(\d{4}-[\d-]+\)",  # dates
        r"\bSyn:",
    ]
)


@dataclasses.dataclass(frozen=True)
class TextSource:
    name: str
    terms: str
    read: Callable[[Path], Iterable[str]]  # takes the data folder


def stsb_train(data: Path, held_out: HeldOut) -> list[RatedPair]:
    """Less Microsoft's sets, and every pair that shares a sentence with a dev or test set."""
    rows = tab_separated(data / "stsb/sts-train.csv")
    rated = [(row[5], row[6], float(row[4])) for row in rows if row[1] not in _MICROSOFT_SETS]
    return _unseen(rated, held_out)


def paws_train(data: Path, held_out: HeldOut) -> list[RatedPair]:
    """Labelled 1 for a paraphrase, and otherwise 0."""
    rows = tab_separated(data / "paws/train.tsv")[1:]
    return _unseen([(left, right, float(label)) for left, right, label in rows], held_out)


def _unseen(pairs: list[RatedPair], held_out: HeldOut) -> list[RatedPair]:
    return [pair for pair in pairs if pair[0] not in held_out and pair[1] not in held_out]


def _stsb_sentences(data: Path) -> list[str]:
    return [text for pair in stsb_train(data, read_held_out(data)) for text in pair[:2]]


def _ewt_sentences(data: Path) -> list[str]:
    return [sentence.text for sentence in read_treebank(data / EWT.format("train"))]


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


def _prose(corpus: str, _: Path) -> list[str]:
    import nltk.corpus

    return _SENTENCE_END.split(getattr(nltk.corpus, corpus).raw())


def _wrapped_prose(corpus: str, _: Path) -> list[str]:
    import nltk.corpus

    reader = getattr(nltk.corpus, corpus)
    text = "\n".join(reader.raw(name) for name in reader.fileids()).replace("\r", "")
    return _SENTENCE_END.split(re.sub(r"(?<!\n)\n(?!\n)", " ", text))


def _wordnet_entries(_: Path) -> list[str]:
    from nltk.corpus import wordnet

    return [
        f"{', '.join(synset.lemma_names()).replace('_', ' ')}; {synset.definition()}"
        for synset in wordnet.all_synsets()
    ]


def _framenet_sentences(_: Path) -> Iterator[str]:
    """The example sentences alone: FNWN's test sentences are FrameNet's definitions."""
    from nltk.corpus import framenet

    for name in framenet.root.join("lu"), framenet.root.join("fulltext"):
        for path in sorted(Path(str(name)).glob("*.xml")):
            for text in re.findall("<text>(.*?)</text>", path.read_text(encoding="utf-8")):
                yield _SPACE_BEFORE_CLITIC.sub("", html.unescape(text))


def _dictionary(name: str, _: Path) -> Iterator[str]:
    """Each sense and quotation of a dictd dictionary, after its headword."""
    path = Path(os.environ.get("STSNN_DICTD", "/usr/share/dictd")) / f"{name}.dict.dz"
    with gzip.open(path, "rt", encoding="utf-8", errors="replace") as file:
        entries = re.split(r"\n\n(?=\S)", file.read())
    for entry in entries:
        head, _newline, body = re.sub(_DICTIONARY_NOTES, "", entry).partition("\n")
        for paragraph in body.split("\n\n"):
            if paragraph.strip():
                yield f"{head.split(',')[0].strip()}; {' '.join(paragraph.split())}"


SOURCES = {
    "stsb_train": TextSource(
        "STS Benchmark train, less MSRpar and MSRvid (Cer et al. 2017); "
        "headlines from the European Media Monitor",
        "scores CC BY-SA 4.0; texts under their sources' terms",
        _stsb_sentences,
    ),
    "ud_ewt": TextSource(
        "English Web Treebank train (Silveira et al. 2014)",
        "annotations CC BY-SA 4.0",
        _ewt_sentences,
    ),
    "wordnet_examples": TextSource(
        "WordNet 3.0 examples", "WordNet 3.0 licence", _wordnet_examples
    ),
    "wordnet_definitions": TextSource(
        "WordNet 3.0 definitions", "WordNet 3.0 licence", _wordnet_definitions
    ),
    "masc": TextSource(
        "Manually Annotated Sub-Corpus of the American National Corpus",
        "free for linguistic education, research and development, commercial development included",
        _masc_sentences,
    ),
    "europarl": TextSource(
        "Europarl, NLTK's English sample (Koehn 2005)",
        "proceedings of the European Parliament; the sample states no licence",
        _europarl_sentences,
    ),
    "state_union": TextSource(
        "State of the Union addresses, 1945 to 2006",
        "public domain",
        functools.partial(_prose, "state_union"),
    ),
    "inaugural": TextSource(
        "US inaugural addresses", "public domain", functools.partial(_prose, "inaugural")
    ),
    "gutenberg": TextSource(
        "Project Gutenberg, NLTK's selection",
        "public domain",
        functools.partial(_wrapped_prose, "gutenberg"),
    ),
    "movie_reviews": TextSource(
        "Sentiment Polarity Dataset 2.0 (Pang and Lee 2004)",
        "CC BY 4.0",
        functools.partial(_prose, "movie_reviews"),
    ),
    "wordnet_entries": TextSource(
        "WordNet 3.0 synonyms with their definitions", "WordNet 3.0 licence", _wordnet_entries
    ),
    "framenet": TextSource("FrameNet 1.7 example sentences", "CC BY 3.0", _framenet_sentences),
    "gcide": TextSource(
        "The Collaborative International Dictionary of English",
        "GPL 2 or later; only counts of its words are used",
        functools.partial(_dictionary, "gcide"),
    ),
    "foldoc": TextSource(
        "The Free On-line Dictionary of Computing",
        "GFDL 1.1 or later; only counts of its words are used",
        functools.partial(_dictionary, "foldoc"),
    ),
}


def credit(name: str, **counts: int) -> dict[str, Any]:
    """How a checkpoint names a source."""
    return {"name": SOURCES[name].name, "terms": SOURCES[name].terms, **counts}
