import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from stsnn.tables import quantising
from stsnn.tables.integer_vectors import rounded_roots
from stsnn.text.lexicon import index_words
from stsnn.text.strings import split_strings
from tests.helpers import KNOWN, make_table, make_tokenizer
from tests.reference.tables import WordVectors
from tests.reference.text import words

TOKENIZER, TABLE = make_tokenizer(), make_table()


@given(st.lists(st.sampled_from(KNOWN) | st.text(max_size=12), max_size=8))
def test_any_word_has_the_oracles_vector_and_weight(texts):
    lexicon, ids = index_words(split_strings(texts, TOKENIZER).words)
    entries, oracle = TABLE(lexicon), WordVectors(TABLE)
    for word, word_id in zip([w for text in texts for w in words(text)], ids, strict=True):
        assert_close(entries.vectors[word_id], torch.tensor(oracle.vector(word)))
        assert_close(entries.weights[word_id], torch.tensor(oracle.weight(word)))
    assert not entries.vectors[0].any()
    assert entries.weights[0] == 0


def test_quantising_is_close_once_and_exact_after_that():
    vectors = torch.randn(50, 32, generator=torch.Generator().manual_seed(0))
    stored, sizes = quantising.quantise(vectors)
    unpacked = quantising.unpack(stored)
    assert_close(unpacked * sizes.unsqueeze(1), vectors, atol=vectors.abs().max() / 254, rtol=0)
    assert_close(quantising.pack(unpacked), stored)
    assert_close(quantising.pack(vectors), vectors, atol=0, rtol=0)


def test_a_root_is_the_nearest_float32():
    squares = torch.cat([torch.arange(1, 1 << 20), torch.arange(1 << 20, 16_000_000, 15)])
    assert torch.equal(rounded_roots(squares.float()), squares.double().sqrt().float())
