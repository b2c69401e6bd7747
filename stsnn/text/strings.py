"""Between Python strings and the front end's tensors, for builders and stanza. Not for scoring."""

import itertools
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from stsnn.text import ragged
from stsnn.text.lexicon import Lexicon
from stsnn.text.splitting import SplitText
from stsnn.text.tokenizer import Tokenizer
from stsnn.text.words import Words, packed_words


def split_strings(texts: Sequence[str], tokenizer: Tokenizer) -> SplitText:
    encoded = [text.encode() for text in texts]
    device = tokenizer.folding.byte_codes.device
    data = torch.tensor(np.frombuffer(b"".join(encoded), np.uint8), device=device)
    text: SplitText = tokenizer(data, _offsets(encoded).to(device))
    return text


def words_of(texts: Sequence[str], tokenizer: Tokenizer) -> list[tuple[str, ...]]:
    """Each text's folded words."""
    return by_text(split_strings(texts, tokenizer).words)


def by_text(words: Words) -> list[tuple[str, ...]]:
    spelled = spell(words)
    return [
        tuple(spelled[start:end]) for start, end in itertools.pairwise(words.word_offsets.tolist())
    ]


def spell(words: Words | Lexicon) -> list[str]:
    text = words.characters.cpu().numpy().astype("<i4").tobytes().decode("utf-32-le")
    runs = zip(words.starts.tolist(), words.lengths.tolist(), strict=True)
    return [text[start : start + length] for start, length in runs]


def as_words(spellings: Sequence[str]) -> Words:
    """Words that are folded already, each as a text of its own."""
    characters = torch.tensor(np.frombuffer("".join(spellings).encode("utf-32-le"), "<i4"))
    return packed_words(characters, _offsets(spellings), torch.arange(len(spellings) + 1))


def _offsets(items: Sequence[str] | Sequence[bytes]) -> Tensor:
    return ragged.offsets_of(torch.from_numpy(np.fromiter(map(len, items), np.int64, len(items))))
