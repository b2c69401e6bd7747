"""The WordNet table, from NLTK's reader."""

from typing import Any

import torch

from stsnn.stored import pack_spellings
from stsnn.tables.wordnet import WordNet
from stsnn.text.strings import words_of
from stsnn.text.tokenizer import Tokenizer


def parents_of(synset: Any) -> list[Any]:
    """Hypernyms. Adjectives have none, so a satellite hangs under the head of its cluster."""
    if synset.pos() == "s":
        return sorted(synset.similar_tos())
    return sorted(synset.hypernyms() + synset.instance_hypernyms())


def build_wordnet(wordnet: Any, tokenizer: Tokenizer) -> WordNet:
    """Every lemma that is a single word, with the senses that NLTK finds for it."""
    synsets = sorted(wordnet.all_synsets())
    numbers = {synset: number for number, synset in enumerate(synsets, 1)}  # 0 is the verbs' root
    parents = [[], *([numbers[parent] for parent in parents_of(synset)] for synset in synsets)]

    names = sorted(wordnet.all_lemma_names())
    senses: dict[str, list[int]] = {}
    for name, words in zip(names, words_of(names, tokenizer), strict=True):
        # A lemma that is spelled as it folds, such as "am", outranks one that is not: "a.m.".
        if len(words) == 1 and (words[0] == name or words[0] not in senses):
            senses[words[0]] = sorted({numbers[synset] for synset in wordnet.synsets(name)})

    deepest = {pos: max(s.max_depth() for s in synsets if s.pos() == pos) for pos in "nv"}
    verb_depth = deepest["v"] + 1  # with the root that NLTK simulates
    return WordNet(
        pack_spellings(list(senses)),
        sense_counts=_bytes([len(found) for found in senses.values()]),
        senses=torch.tensor([number for found in senses.values() for number in found]).int(),
        parent_counts=_bytes([len(found) for found in parents]),
        parents=torch.tensor([number for found in parents for number in found]).int(),
        depths=_bytes([1, *(s.max_depth() + 1 + (s.pos() == "s") for s in synsets)]),
        taxonomy_depths=_bytes(
            [verb_depth, *(verb_depth if s.pos() == "v" else deepest["n"] for s in synsets)]
        ),
        root_distances=_bytes([0, *(_root_distance(s) if s.pos() == "v" else 0 for s in synsets)]),
    )


def _root_distance(synset: Any) -> int:
    """As in NLTK: one more than the least distance of the synset's farthest ancestor."""
    distance, level, seen = 0, {synset}, set()
    while level:
        seen |= level
        level = {parent for member in level for parent in parents_of(member)} - seen
        distance += 1
    return distance


def _bytes(values: list[int]) -> torch.Tensor:
    return torch.tensor(values, dtype=torch.uint8)
