"""The shipped WordNet table against NLTK, whose data `.ci/run` installs."""

import itertools
import math
import random

import pytest
import torch
from numpy.testing import assert_allclose

from stsnn.builders.tables.wordnet import build_wordnet
from stsnn.tables.wordnet import WordNet
from stsnn.text.lexicon import index_words
from stsnn.text.strings import as_words
from tests.helpers import make_tokenizer, shipped_tensors

TABLE = WordNet(**shipped_tensors("klue", "table.wordnet"))


def measures(pairs, table=TABLE):
    lexicon, ids = index_words(as_words([word for pair in pairs for word in pair]))
    matrices = table.similarities(table(lexicon), ids[None, 0::2], ids[None, 1::2])
    return {name: matrix.flatten() for name, matrix in matrices.items()}


def seeded_pairs(wordnet, pos, count):
    """Half at random and half close kin, among words that are nouns or verbs and nothing else."""
    generator, known = random.Random(0), set(TABLE.vocabulary.words())

    def is_usable(word):
        return word in known and {synset.pos() for synset in wordnet.synsets(word)} <= {"n", "v"}

    words = [word for word in sorted(wordnet.all_lemma_names(pos)) if word in known]
    pairs = []
    while len(pairs) < count:
        first, second = generator.sample(words, 2)
        if len(pairs) % 2:
            synset = generator.choice(wordnet.synsets(first, pos))
            for step in ("hypernyms", "hypernyms", "hyponyms")[generator.randrange(3) :]:
                synset = generator.choice(sorted(getattr(synset, step)()) or [synset])
            second = generator.choice(synset.lemma_names())
        if is_usable(first) and is_usable(second):
            pairs.append((first, second))
    return pairs


def by_nltk(wordnet, pairs, measure):
    def best(first, second):
        senses = itertools.product(wordnet.synsets(first), wordnet.synsets(second))
        return max(getattr(a, measure)(b) for a, b in senses if a.pos() == b.pos())

    return torch.tensor([best(*pair) for pair in pairs])


@pytest.mark.parametrize(("pos", "count"), [("n", 3000), ("v", 1500)])
def test_equals_nltk_on_seeded_pairs(wordnet, pos, count):
    pairs = seeded_pairs(wordnet, pos, count)
    ours = measures(pairs)
    assert_allclose(ours["path"], by_nltk(wordnet, pairs, "path_similarity"), atol=1e-6)
    lch = by_nltk(wordnet, pairs, "lch_similarity").clamp(min=0) / math.log(38)
    assert_allclose(ours["leacock_chodorow"], lch, atol=1e-6)

    # NLTK takes the shared ancestor of greatest least depth; we take the best. See docs/papers.md.
    difference = ours["wu_palmer"] - by_nltk(wordnet, pairs, "wup_similarity")
    differing = float((difference.abs() > 1e-6).float().mean())
    print(f"Wu-Palmer differs on {differing:.1%}: {difference.min():.3f} to {difference.max():.3f}")
    print(f"mean absolute difference {difference.abs().mean():.4f}")
    assert differing < 0.15
    assert difference.abs().mean() < 0.02


def test_the_builder_gives_the_shipped_table(wordnet):
    built = build_wordnet(wordnet, make_tokenizer())
    assert set(filter(str.isalpha, wordnet.all_lemma_names())) <= set(built.vocabulary.words())
    pairs = seeded_pairs(wordnet, "n", 300) + seeded_pairs(wordnet, "v", 300)
    torch.testing.assert_close(measures(pairs, built), measures(pairs))


def test_the_corners_are_finite_symmetric_and_sensible():
    pairs = {
        "kin": ("dog", "cat"),
        "adverbs": ("quickly", "seldom"),
        "synonymous adverbs": ("quickly", "rapidly"),
        "adjectives": ("happy", "wooden"),
        "related adjectives": ("huge", "big"),
        "verbs": ("walk", "travel"),
        "noun and verb": ("giraffe", "seem"),
        "unknown": ("zorblat", "zorblat"),
        "two unknown": ("zorblat", "quindled"),
    }
    backward = measures([pair[::-1] for pair in pairs.values()])
    for name, values in measures(pairs.values()).items():
        assert torch.equal(values, backward[name])
        assert ((values >= 0) & (values <= 1)).all()
        score = dict(zip(pairs, values.tolist(), strict=True))
        assert score["adjectives"] == score["adverbs"] == score["noun and verb"] == 0
        assert score["unknown"] == name.endswith("_or_same")
        assert score["two unknown"] == 0
        assert score["synonymous adverbs"] == pytest.approx(1)
        assert min(score["kin"], score["verbs"], score["related adjectives"]) >= 0.2
