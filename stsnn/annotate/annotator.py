"""Tags, lemmas, stems and stop words, from tensors alone."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from stsnn.annotate.tagger import Tagger
from stsnn.annotate.tags import NAMES, SUFFIXES
from stsnn.annotate.word_forms import WordForms
from stsnn.text.lexicon import Lexicon, index_words
from stsnn.text.splitting import SplitText
from stsnn.text.words import Words, change_endings


class Annotation(NamedTuple):
    """Each form, and each tensor, has one item for each word of the text."""

    forms: dict[str, Words]  # "surface", "lemma", and the others that were asked for
    tags: Tensor  # (words,): see `tags.NAMES`
    is_stop: Tensor  # (words,)


class Annotator(nn.Module):
    is_scriptable = True
    suffixes: Tensor  # (tags, 2): the code points that a tag adds to its lemma, or zeros

    def __init__(self, tagger: Tagger, word_forms: WordForms) -> None:
        super().__init__()
        self.tagger = tagger
        self.word_forms = word_forms
        suffixes = [list(SUFFIXES.get(tag, "\0\0").encode()) for tag in NAMES]
        self.register_buffer("suffixes", torch.tensor(suffixes).int(), persistent=False)

    def shared(self) -> list[object]:
        """The parts that copies of the model can share, because they are never trained."""
        return []

    def forward(self, text: SplitText, wanted_forms: list[str]) -> Annotation:
        lexicon, ids = index_words(text.words)
        rows = self.word_forms.vocabulary(lexicon.hashes)[ids]
        tags, lemmas = self.tag_and_lemmatise(text, lexicon, ids, rows)
        forms = {"surface": text.words, "lemma": lemmas}
        if "stem" in wanted_forms:
            forms["stem"] = self.word_forms(text.words, rows, torch.full_like(rows, -1))
        if "tagged_lemma" in wanted_forms:
            chosen = self.suffixes[tags, 0].nonzero().squeeze(1)
            none, endings = torch.zeros_like(chosen), self.suffixes.flatten()
            forms["tagged_lemma"] = change_endings(
                lemmas, chosen, none, endings, 2 * tags[chosen], none + 2
            )
        return Annotation(forms, tags, self.word_forms.is_stop[rows])

    def tag_and_lemmatise(
        self, text: SplitText, lexicon: Lexicon, ids: Tensor, rows: Tensor
    ) -> tuple[Tensor, Words]:
        tags = self.tagger(text, lexicon, ids)
        return tags, self.word_forms(text.words, rows, tags)
