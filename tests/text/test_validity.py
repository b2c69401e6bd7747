import itertools
import random

import torch

from stsnn.text import ragged
from stsnn.text.validity import first_invalid_text

EDGES = bytes.fromhex("00 41 7f 80 8f 90 9f a0 bf c0 c1 c2 df e0 e1 ec ed ee ef f0 f1 f4 f5 ff")


def first_invalid(texts):
    offsets = ragged.offsets_of(torch.tensor([len(text) for text in texts]))
    return first_invalid_text(torch.tensor(list(b"".join(texts)), dtype=torch.uint8), offsets)


def is_utf8(text):
    return text.decode(errors="ignore").encode() == text


def test_equals_pythons_decoder():
    generator = random.Random(0)
    starts = map(bytes, itertools.product(EDGES, repeat=2))
    for text in (start + b"\x80" * tails for start in starts for tails in range(3)):
        others = "".join(generator.choices("aé東🙂", k=2)).encode()
        assert first_invalid([others, b"", text, others]) == (-1 if is_utf8(text) else 2), text


def test_a_character_may_not_span_two_texts():
    assert first_invalid([b"ok", b"\xc3", b"\xa9"]) == 1
