import pytest
import torch

from stsnn.builders.distillation.contrast_pairs import Rules
from stsnn.builders.tables.cues import build_cues
from stsnn.stored import pack_spellings
from stsnn.tables import cue_flags
from stsnn.tables.vectors import WordVectors
from tests.reference.tables import Cues


def test_antonyms_cover_inflections_synonyms_and_prefixes(wordnet):
    words = [
        "rose",
        "fell",
        "huge",
        "tiny",
        "big",
        "safe",
        "unsafe",
        "3rd",
        "7",
        "eaten",
        "nontoxic",
        "toxic",
    ]
    alike = torch.ones(len(words), 2)
    vectors = WordVectors(
        pack_spellings(words), alike, torch.zeros(len(words) + 1), alike, alike[:, 0]
    )
    cues = Cues(build_cues(wordnet, vectors))
    level = cues.antonyms.similarity
    assert level("rose", "fell") == level("safe", "unsafe") == level("toxic", "nontoxic") == 1
    assert 0 < level("huge", "tiny") < 1
    assert level("huge", "big") == level("3rd", "7") == 0
    assert [word for word in words if cues.has(word, cue_flags.AFFIXED)] == ["unsafe", "nontoxic"]
    assert cues.has("eaten", cue_flags.PARTICIPLE)
    assert cues.value("ninety") == 90


@pytest.mark.parametrize(
    ("rule", "text", "expected"),
    [
        ("negation", "it is not here", "it is here"),
        ("antonym", "a guilty plea", "a innocent plea"),
        ("roles", "the dog chased a cat", "the cat chased a dog"),
        ("roles", "the dog and a cat", None),
        ("respelled_number", "buy 12 eggs", "buy twelve eggs"),
        ("negated_antonym", "he is guilty", "he is not innocent"),
        ("converse", "the cup above the desk", "the desk below the cup"),
        ("passive", "the dog chased a cat", "a cat was chased by the dog"),
        ("aspect", "the dog is chasing a cat", "the dog chases a cat"),
        ("aspect", "dogs are chasing a cat", "dogs chase a cat"),
        ("aspect", "it is going to rain", None),
        ("aspect", "there is nothing here", None),
        ("fronted", "the dog slept in a box", "in a box the dog slept"),
        ("number", "no figures here", None),
    ],
)
def test_each_rule(tensor, rule, text, expected):
    tables = tensor.module.tables
    rules = Rules(tables["cues"], tables["spellings"].lemmas_by_word(), 0)
    changed = getattr(rules, rule)(tuple(text.split()))
    assert (changed and " ".join(changed)) == expected
