"""Tags and lemmas from stanza: slower, in Python, and with model files of its own."""

import itertools
import threading
import unicodedata
from typing import Any

from torch import Tensor

from stsnn.annotate import tags
from stsnn.annotate.annotator import Annotator
from stsnn.annotate.tagger import Tagger
from stsnn.annotate.word_forms import WordForms
from stsnn.errors import DependencyError
from stsnn.text import strings
from stsnn.text.lexicon import Lexicon
from stsnn.text.splitting import SplitText, word_spans
from stsnn.text.tokenizer import Tokenizer
from stsnn.text.unicode import fold_character
from stsnn.text.words import Words

_PIPELINE_LOCK = threading.Lock()  # stanza does not promise that threads can share a pipeline
_APOSTROPHES = str.maketrans("\u2018\u2019\u02bc", "'''")


class StanzaAnnotator(Annotator):
    """Gives stanza our own words, so that its tags and lemmas line up with them.

    `options` go to `stanza.Pipeline`, such as `dir`, `pos_model_path` and `lemma_model_path`.
    Stems and stop words still come from the tables.
    """

    is_scriptable = False

    def __init__(
        self, tagger: Tagger, word_forms: WordForms, tokenizer: Tokenizer, **options: Any
    ) -> None:
        super().__init__(tagger, word_forms)
        self.tokenizer = tokenizer
        try:
            import stanza
        except ImportError as error:
            raise DependencyError("this model needs stanza: install the stanza extra") from error
        defaults = {"lang": "en", "processors": "tokenize,pos,lemma", "logging_level": "ERROR"}
        # Unless told otherwise, stanza asks the network for updates at every start.
        fixed = {"tokenize_pretokenized": True, "download_method": None}
        try:
            self.pipeline = stanza.Pipeline(**defaults | options | fixed)
        except Exception as error:
            cause = " ".join(str(error).split())
            advice = "its models are never downloaded here; run stanza.download('en') once"
            raise DependencyError(f"stanza did not start ({cause}); {advice}") from error

    def shared(self) -> list[object]:
        return [self.pipeline]

    def tag_and_lemmatise(
        self, text: SplitText, lexicon: Lexicon, ids: Tensor, rows: Tensor
    ) -> tuple[Tensor, Words]:
        sentences = [tokens for tokens in _tokens(text) if tokens]  # an empty one crashes stanza
        analysed = []
        if sentences:
            with _PIPELINE_LOCK:
                document = self.pipeline([[token for token, _ in tokens] for tokens in sentences])
            is_word = (flag for tokens in sentences for _, flag in tokens)
            analysed = list(itertools.compress(document.iter_words(), is_word))

        # A lemma that is its word keeps our spelling of it, such as "not" for "n't".
        folded = strings.words_of([word.lemma or "" for word in analysed], self.tokenizer)
        spellings = [
            own if not parts or word.lemma == word.text else "".join(parts)
            for word, parts, own in zip(analysed, folded, strings.spell(text.words), strict=True)
        ]
        lemmas = Words(*(field.to(ids.device) for field in strings.as_words(spellings)))
        numbers = [
            tags.NAMES.index(word.upos if word.upos in tags.NAMES else "X") for word in analysed
        ]
        return ids.new_tensor(numbers).long(), lemmas._replace(word_offsets=text.words.word_offsets)


def _tokens(text: SplitText) -> list[list[tuple[str, bool]]]:
    """For each text, its words as written and the marks between them, each with "is a word"."""
    data, spans = text.data.cpu().numpy().tobytes(), word_spans(text).tolist()
    byte_ranges = itertools.pairwise(text.byte_offsets.tolist())
    word_ranges = itertools.pairwise(text.words.word_offsets.tolist())
    sentences = []
    for (low, high), (first, last) in zip(byte_ranges, word_ranges, strict=True):
        original, tokens, done = data[low:high].decode(), [], 0
        for start, end in spans[first:last]:
            word = unicodedata.normalize("NFC", original[start:end]).translate(_APOSTROPHES)
            tokens += [*_marks(original[done:start]), (word, True)]
            done = end
        sentences.append(tokens + _marks(original[done:]))
    return sentences


def _marks(gap: str) -> list[tuple[str, bool]]:
    return [(mark, False) for mark in "".join(map(fold_character, gap)) if mark not in ' "']
