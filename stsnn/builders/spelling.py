"""Running the text front end over Python strings, for builders."""

from collections.abc import Sequence

import pyarrow as pa
import torch
from torch import Tensor

from stsnn.io.pairs import text_tensors
from stsnn.text.folding import Folding
from stsnn.text.words import Words, split_words


def split_texts(texts: Sequence[str], folding: Folding) -> Words:
    data, offsets = text_tensors(pa.array(texts, pa.large_string()), torch.device("cpu"))
    return split_words(folding(data), offsets)


def spell(characters: Tensor, starts: Tensor, lengths: Tensor) -> list[str]:
    text = characters.numpy().astype("<i4").tobytes().decode("utf-32-le")
    return [
        text[start : start + n] for start, n in zip(starts.tolist(), lengths.tolist(), strict=True)
    ]


def words_of(texts: Sequence[str], folding: Folding) -> list[tuple[str, ...]]:
    """Each text's folded words."""
    words = split_texts(texts, folding)
    spelled = spell(words.characters, words.character_offsets[:-1], words.character_offsets.diff())
    offsets = words.word_offsets.tolist()
    return [tuple(spelled[offsets[text] : offsets[text + 1]]) for text in range(len(texts))]
