import random

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from stsnn.annotate.annotator import Annotator
from stsnn.annotate.tags import NAMES
from stsnn.builders.annotation.tagger import tagging_accuracy
from stsnn.builders.corpora.sources import EWT
from stsnn.builders.corpora.treebank import read_treebank
from stsnn.text.strings import by_text, split_strings
from tests.helpers import SPELLINGS, make_parts, needs_cuda
from tests.reference import annotate as oracle

PARTS = make_parts()
ANNOTATOR = Annotator(PARTS["tagger"], PARTS["word_forms"])
WORDS = [*SPELLINGS, "Émile", "NASA", "saw,", "(leaves)", '"running"', "well-known", "café."]


def annotate(texts, annotator=ANNOTATOR, tokenizer=PARTS["folding"]):
    return annotator(split_strings(texts, tokenizer), ["lemma", "stem"])


def tag_names(annotation):
    return [NAMES[tag] for tag in annotation.tags]


def long_corpus():
    """More words than one of the tagger's blocks."""
    generator = random.Random(0)
    return [" ".join(generator.choices(WORDS, k=generator.randint(0, 60))) for _ in range(300)]


def test_tags_lemmas_stems_and_stop_words():
    annotation = annotate(["The children weren't running quickly.", "She saw two happier mice"])
    assert " ".join(tag_names(annotation)) == "DET NOUN AUX PART VERB ADV PRON VERB NUM ADJ NOUN"
    assert [" ".join(words) for words in by_text(annotation.forms["lemma"])] == [
        "the child be not run quickly",
        "she see two happy mouse",
    ]
    assert by_text(annotation.forms["stem"])[0] == (
        "the",
        "children",
        "were",
        "not",
        "run",
        "quickli",
    )
    assert annotation.is_stop.nonzero().flatten().tolist() == [0, 2, 3, 6]


def test_a_lemma_depends_on_the_tag():
    lemmas = by_text(annotate(["He leaves early.", "The leaves are green."]).forms["lemma"])
    assert (lemmas[0][1], lemmas[1][1]) == ("leave", "leaf")


@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=9).map(" ".join) | st.text(), max_size=5))
def test_equals_the_oracle(texts):
    annotation = annotate(texts)
    assert tag_names(annotation) == [tag for text in texts for tag in oracle.tags(text)]
    for form in ("lemma", "stem"):
        expected = [tuple(oracle.chosen_words(text, form, "all")) for text in texts]
        assert by_text(annotation.forms[form]) == expected


def test_a_block_edge_changes_no_tag():
    texts = long_corpus()
    assert tag_names(annotate(texts)) == [tag for text in texts for tag in oracle.tags(text)]


def test_no_sum_can_leave_the_range_that_floats_hold_exactly():
    tagger = PARTS["tagger"]
    for weights, biases in [
        (tagger.layer_weights, tagger.layer_biases),
        (tagger.tag_weights, tagger.tag_biases),
    ]:
        assert (127 * weights.long().abs().sum(-2) + biases.abs()).max() < 2**24


@needs_cuda
def test_cuda_gives_the_same_tags():
    parts, texts = make_parts(), long_corpus()
    on_gpu = Annotator(parts["tagger"], parts["word_forms"]).cuda()
    assert torch.equal(
        annotate(texts, on_gpu, parts["folding"].cuda()).tags.cpu(), annotate(texts).tags
    )


def test_the_shipped_tagger_reaches_92_percent(data):
    sentences = read_treebank(data / EWT.format("test"))
    accuracy, tokens = tagging_accuracy(PARTS["tagger"], sentences, PARTS["folding"])
    assert tokens == pytest.approx(22_000, rel=0.01)
    assert accuracy >= 0.92
