"""A user's unlabelled texts: sampled, edited, and encoded by the teacher."""

import collections
import hashlib
import heapq
import random
import re
import textwrap
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from stsnn.text.lexicon import index_words
from stsnn.text.scripts import UNSPACED
from stsnn.text.splitting import word_spans
from stsnn.text.strings import spell, split_strings
from stsnn.text.tokenizer import Tokenizer
from stsnn.training.distillation.edits import edited, nearest
from stsnn.training.distillation.encoded import EncodedTexts, neighbours_in

MOST_TEXTS = 50_000
_MOST_CHARACTERS = 300  # longer texts are cut into pieces, so that any teacher reads all of them
_MOST_WORDS = 40_000
_EDITS_OF_FEW = 10
_COMMON_WORDS = 10_000  # the replacements in edits come from these

Encode = Callable[[list[str]], Tensor]


class Words(NamedTuple):
    """The texts' distinct words, the commonest first."""

    folded: list[str]
    counts: Tensor  # (words,)
    vectors: Tensor  # (words, dimensions): the teacher's, of the commonest spelling of each


def sampled(texts: Iterable[str], seed: int) -> list[str]:
    """Up to `MOST_TEXTS` distinct texts, shuffled. The order of `texts` does not matter."""

    def rank(text: str) -> bytes:
        return hashlib.blake2s(f"{seed} {text}".encode(), digest_size=8).digest()

    ranks: dict[str, bytes] = {}
    for text in texts:
        text = " ".join(text.split())
        pieces = textwrap.wrap(text, _MOST_CHARACTERS) if len(text) > _MOST_CHARACTERS else [text]
        ranks |= {piece: rank(piece) for piece in pieces if any(map(str.isalnum, piece))}
        if len(ranks) > 2 * MOST_TEXTS:
            ranks = dict(heapq.nsmallest(MOST_TEXTS, ranks.items(), lambda item: item[1]))
    return sorted(ranks, key=ranks.__getitem__)[:MOST_TEXTS]


def encoded_words(texts: Sequence[str], tokenizer: Tokenizer, encode: Encode) -> Words:
    spellings: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    for start in range(0, len(texts), 5000):
        part = texts[start : start + 5000]
        split = split_strings(part, tokenizer)
        lexicon, ids = index_words(split.words)
        folded = spell(lexicon)
        owners = torch.repeat_interleave(split.words.word_offsets.diff()).tolist()
        for word, text, span in zip(ids.tolist(), owners, word_spans(split).tolist(), strict=True):
            spellings[folded[word]][part[text][slice(*span)] or folded[word]] += 1
    words = sorted(spellings, key=lambda word: -spellings[word].total())[:_MOST_WORDS]
    return Words(
        words,
        torch.tensor([spellings[word].total() for word in words]),
        encode([spellings[word].most_common(1)[0][0] for word in words]),
    )


def encoded_texts(texts: list[str], words: Words, encode: Encode, seed: int) -> EncodedTexts:
    """Few texts get ten edited copies each, and many get one."""
    vectors, span = encode(texts), range(len(texts))
    neighbours = neighbours_in(vectors, span)
    common, common_vectors = words.folded[:_COMMON_WORDS], words.vectors[:_COMMON_WORDS]
    closest = nearest(common_vectors, common_vectors, 30).tolist()
    related = {
        word: [common[row] for row in rows]
        for word, rows in zip(common, closest, strict=True)
        if rows and len(word) > 2 and word.isalpha()
    }
    generator, original_of = random.Random(seed), {}
    for row in generator.choices(span, k=max(len(texts), min(_EDITS_OF_FEW * len(texts), 20_000))):
        both = texts[row], texts[generator.choice(neighbours[row].tolist())]
        # Edits take each character of a script without spaces for a word.
        text, other = (re.sub(UNSPACED, r" \g<0> ", text) for text in both)
        copy = edited(text, other, related, generator)
        original_of[re.sub(f" ?({UNSPACED}) ?", r"\1", copy)] = row
    copies = list(original_of)
    return EncodedTexts(
        sentences=texts + copies,
        sentence_vectors=[torch.cat([vectors, encode(copies)])],
        spans={"texts": span},
        neighbours=neighbours,
        originals=torch.tensor(list(original_of.values())),
        pairs=[],
    )
