"""Building the table of lemmas, stems and stop words."""

import collections
import os.path
from collections.abc import Callable, Iterable, Sequence

import torch

from stsnn.annotate import tags
from stsnn.annotate.word_forms import STEM_COLUMN, WordForms
from stsnn.builders.corpora.treebank import Sentence, overlaps
from stsnn.stored import pack_spellings
from stsnn.text.strings import spell, split_strings, words_of
from stsnn.text.tokenizer import Tokenizer

# Function words, as the front end spells them.
STOP_WORDS = """
    a an the this that these those some any each every either neither both all such no other another
    i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his
    himself she her hers herself it its itself they them their theirs themselves
    who whom whose which what when where why how there here
    be am is are was were been being have has had having do does did doing
    can could may might must shall should will would ca sha wo 's 'd 'm 're 've 'll
    and or but nor so if than then as because while though although until unless whether
    of in on at by for with without to from into onto about above below over under between among
    through during before after against up down out off upon
    not also just only very too more most again once same own
"""

# The WordNet parts of speech to try for each tag. Trying the others after a word's own spares its
# lemma from the tagger's mistakes, which are common in headlines.
_WORDNET_ORDER = {"NOUN": "nv", "PROPN": "nv", "VERB": "vn", "ADJ": "avn", "ADV": "ra"}

Morphy = Callable[[str, str], str | None]  # a word and a WordNet part of speech to a lemma


def build_word_forms(
    words: Iterable[str],
    treebank: Sequence[Sentence],
    tokenizer: Tokenizer,
    morphy: Morphy,
    stem: Callable[[str], str],
) -> WordForms:
    """The forms of `words` and of the treebank's words. The treebank's lemmas come first."""
    attested = _commonest_lemmas(treebank, tokenizer)
    stop_words = STOP_WORDS.split()
    rules: dict[tuple[int, str], int] = {(0, ""): 0}
    spellings: list[str] = []
    cells, cell_rules = [], []
    for word in dict.fromkeys([*stop_words, *words, *(word for word, _ in attested)]):
        forms = [
            attested.get((word, tag)) or _wordnet_lemma(word, tag, morphy) for tag in tags.NAMES
        ]
        forms.append(stem(word) if word.isalpha() else word)
        if word in stop_words or set(forms) != {word}:
            for column, form in enumerate(forms):
                if form != word:
                    shared = len(os.path.commonprefix([word, form]))  # noqa: RUF071
                    cells.append(len(spellings) * (STEM_COLUMN + 1) + column)
                    cell_rules.append(
                        rules.setdefault((len(word) - shared, form[shared:]), len(rules))
                    )
            spellings.append(word)
    return WordForms(
        spellings=pack_spellings(spellings),
        cells=torch.tensor(cells, dtype=torch.int32),
        cell_rules=torch.tensor(cell_rules, dtype=torch.int16),
        cuts=torch.tensor([cut for cut, _ in rules]),
        endings=pack_spellings([ending for _, ending in rules]),
        stop_rows=torch.arange(len(set(stop_words))),
    )


def _wordnet_lemma(word: str, tag: str, morphy: Morphy) -> str:
    lemmas = (morphy(word, part) for part in _WORDNET_ORDER.get(tag, ""))
    return next((lemma for lemma in lemmas if lemma and lemma.isalpha()), word)


def _commonest_lemmas(
    treebank: Sequence[Sentence], tokenizer: Tokenizer
) -> dict[tuple[str, str], str]:
    text = split_strings([sentence.text for sentence in treebank], tokenizer)
    spelled, matched = spell(text.words), overlaps(treebank, text)
    tokens_in_word = collections.Counter(word for word, _ in matched)
    words_in_token = collections.Counter(id(token) for _, token in matched)
    lemmas = words_of([token.lemma for _, token in matched], tokenizer)
    counts = collections.Counter(
        (spelled[word], token.tag, lemma[0])
        for (word, token), lemma in zip(matched, lemmas, strict=True)
        if tokens_in_word[word] == words_in_token[id(token)] == len(lemma) == 1 and lemma[0] != "_"
    )
    return {(word, tag): lemma for (word, tag, lemma), _ in reversed(counts.most_common())}
