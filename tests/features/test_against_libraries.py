"""Features that established libraries compute too."""

import random

import pytest
import torch
from rapidfuzz.distance import LCSseq
from sacrebleu.metrics import BLEU
from torch.nn.utils.rnn import pad_sequence

from stsnn.features.lcs import lcs_lengths
from tests.helpers import make_model, random_pairs, tensors
from tests.reference.text import words


def code_points(texts):
    return pad_sequence([torch.tensor([ord(c) for c in text], dtype=torch.int32) for text in texts])


@pytest.mark.parametrize("alphabet", ["a", "ab", "abcdefghijklmnop", "aλ東🙂"])
@pytest.mark.parametrize("longest", [1, 61, 62, 63, 64, 124, 125, 187, 700])
def test_lcs_equals_rapidfuzz_on_both_sides_of_a_limb_edge(alphabet, longest):
    generator = random.Random(longest)

    def text(length):
        return "".join(generator.choices(alphabet, k=length))

    left = [text(longest) for _ in range(10)] + [
        text(generator.randint(0, longest)) for _ in range(10)
    ]
    right = [text(generator.randint(1, 2 * longest)) for _ in left]
    expected = [LCSseq.similarity(a, b) for a, b in zip(left, right, strict=True)]
    assert lcs_lengths(code_points(left), code_points(right)).tolist() == expected


def test_lcs_tells_apart_more_characters_than_a_byte_can():
    left = "".join(map(chr, range(0x4E00, 0x4E00 + 600)))
    right = left[300:] + left[:250]
    assert lcs_lengths(code_points([left, "a"]), code_points([right, "a"])).tolist() == [300, 1]


def test_hard_hit_rates_are_sacrebleu_precisions_both_ways():
    texts = [[" ".join(words(text)) for text in pair] for pair in random_pairs(150)]
    texts = [pair for pair in texts if min(len(text.split()) for text in pair) >= 4]
    bleu = BLEU(tokenize="none", effective_order=True)

    def precisions(hypothesis, reference):
        result = bleu.sentence_score(hypothesis, [reference])
        return torch.tensor(result.counts) / torch.tensor(result.totals)

    expected = torch.stack([(precisions(a, b) + precisions(b, a)) / 2 for a, b in texts])
    model = make_model([{"type": "hard_hit_rates"}])
    torch.testing.assert_close(model.compare(*tensors(texts)).features, expected)
