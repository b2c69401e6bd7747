"""Near duplicates, labelled by an entailment model: does each text entail the other?"""

import random
from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor

from stsnn.builders.corpora.sources import RatedPair
from stsnn.builders.distillation.context import BuildContext
from stsnn.builders.distillation.data import DistillationData
from stsnn.builders.distillation.judge import Judge, TextPairs, judged
from stsnn.tables.spellings import Spellings
from stsnn.training.distillation.rated_pairs import teacher_scores


class _Edit(NamedTuple):
    text: str
    edited: str
    is_unlisted: bool  # the new word is neither a synonym nor a form of the old one


def entailment_labelled(
    data: DistillationData,
    spellings: Spellings,
    settings: Mapping[str, Any],
    seed: int,
    context: BuildContext,
) -> list[RatedPair]:
    generator, most = random.Random(seed), settings["max_words"]
    pairs = _closest_neighbours(data, settings["neighbours"], most, generator)
    edits = _one_word_edits(data, spellings, settings["edits"], most, generator)
    # The judge overlooks most words that merely garble a sentence, and calls the two the same.
    trust = [1.0] * len(pairs) + [settings["unlisted_trust"] if e.is_unlisted else 1 for e in edits]
    pairs += [(edit.text, edit.edited) for edit in edits]
    rows = zip(pairs, judged(pairs, settings["name"], _both_ways, context), trust, strict=True)
    return [(*pair, label * share) for pair, label, share in rows]


def _closest_neighbours(
    data: DistillationData, count: int, max_words: int, generator: random.Random
) -> list[tuple[str, str]]:
    """Of short sentences that the teacher rates alike and that differ in a few words."""
    rows, others = torch.arange(len(data.neighbours)), data.neighbours[:, 0]
    is_close = teacher_scores(data, rows, others) >= 4.0
    found = set()
    for both in zip(rows[is_close].tolist(), others[is_close].tolist(), strict=True):
        left, right = sorted(data.sentences[row] for row in both)
        ours, theirs = (text.lower().strip(".?!").split() for text in (left, right))
        if max(len(ours), len(theirs)) <= max_words and 0 < len(set(ours) ^ set(theirs)) <= 6:
            found.add((left, right))
    return generator.sample(sorted(found), min(count, len(found)))


def _one_word_edits(
    data: DistillationData,
    spellings: Spellings,
    count: int,
    max_words: int,
    generator: random.Random,
) -> list[_Edit]:
    """A word is left out, or gives way to a synonym or to a word that the teacher finds close."""
    lemmas = spellings.lemmas_by_word()
    synonyms = {
        word: common
        for word, levels in spellings.synonyms.by_word().items()
        if (common := {other: level for other, level in levels.items() if other in data.related})
    }
    short = [
        text for text in data.sentences[: len(data.neighbours)] if 3 <= text.count(" ") < max_words
    ]
    edits = []
    for text in generator.sample(short, min(count, len(short))):
        words, chance = text.split(), generator.random()
        known = synonyms if chance < 0.3 else data.related if chance < 0.75 else words
        places = [
            at
            for at, word in enumerate(words)
            if word in known and (len(word) > 3 or chance >= 0.75)
        ]
        if not places:
            continue
        word, is_unlisted = words[at := generator.choice(places)], False
        if chance < 0.3:
            words[at] = generator.choices(list(synonyms[word]), list(synonyms[word].values()))[0]
        elif chance < 0.75:
            words[at] = generator.choice(data.related[word][:10])
            old, new = (lemmas.get(own, own) for own in (word, words[at]))
            is_unlisted = new != old and new not in synonyms.get(old, ())
        else:
            del words[at]
        edits.append(_Edit(text, " ".join(words), is_unlisted))
    return [edit for edit in edits if edit.edited not in data.held_out]


def _both_ways(judge: Judge, pairs: TextPairs) -> Tensor:
    classes = {label.lower(): at for label, at in judge.network.config.label2id.items()}

    def entails(own: TextPairs) -> Tensor:
        return judge.logits(own).softmax(1)[:, classes["entailment"]]

    # The second text is the shorter one after a deletion, so this way round fails more often.
    labels = entails([pair[::-1] for pair in pairs])
    hopeful = (labels > 0.05).nonzero().squeeze(1)
    labels[hopeful] = torch.minimum(labels[hopeful], entails([pairs[row] for row in hopeful]))
    return labels
