"""The features that read the same words in the same form, and so share their matrices."""

from typing import Any

import torch
from torch import Tensor, nn

from stsnn.annotate import tags
from stsnn.annotate.annotator import Annotation
from stsnn.features.base import Feature, PairBatch
from stsnn.text.words import Words, is_first_occurrence, repack, select

FORMS = ("surface", "lemma", "stem", "tagged_lemma")
SELECTIONS = ("all", "non_stop", "keywords", *tags.CLASSES)


class WordChoice(nn.Module):
    """Which words of a text to take, and in which form."""

    keeps_tag: Tensor  # (tags,)

    def __init__(self, form: str = "surface", words: str = "all") -> None:
        super().__init__()
        for option, value, allowed in (("form", form, FORMS), ("words", words, SELECTIONS)):
            if value not in allowed:
                raise ValueError(f"{option} must be one of {', '.join(allowed)}, not {value!r}")
        self.form = form
        self.words = words
        self.is_plain = (form, words) == ("surface", "all")
        keeps_tag = [name in tags.CLASSES.get(words, ()) for name in tags.NAMES]
        self.register_buffer("keeps_tag", torch.tensor(keeps_tag), persistent=False)

    def prefix(self) -> str:
        """What goes before the names of its features, such as `content.lemma.`."""
        return "".join(
            f"{part}." for part in (self.words, self.form) if part not in ("all", "surface")
        )

    def forward(self, annotation: Annotation) -> tuple[Words, Tensor]:
        """The chosen words, and which of all words they are: (words,) bool."""
        words = annotation.forms[self.form]
        if self.words == "all":
            return words, torch.ones_like(words.hashes, dtype=torch.bool)
        if self.words in ["non_stop", "keywords"]:
            is_chosen = ~annotation.is_stop
            if self.words == "keywords":
                is_first = is_first_occurrence(select(words, is_chosen))
                is_chosen = is_chosen.masked_scatter(is_chosen, is_first)
        else:
            is_chosen = self.keeps_tag[annotation.tags]
        return select(words, is_chosen), is_chosen


class View(nn.Module):
    # Declared, as TorchScript cannot infer the type of an empty list.
    entry_tables: list[str]
    vector_tables: list[str]
    matrix_tables: list[str]
    quantity_tables: list[str]

    def __init__(self, choice: WordChoice, features: list[Feature]) -> None:
        super().__init__()
        self.choice = choice
        self.features: Any = nn.ModuleList(features)
        self.names = [choice.prefix() + name for feature in features for name in feature.names]
        self.entry_tables = [
            table for feature in features if feature.reads_entries for table, _ in feature.needs()
        ]
        self.vector_tables = [
            feature.table for feature in features if feature.reads_sentence_vectors
        ]
        self.matrix_tables = [feature.table for feature in features if feature.matrices()]
        self.quantity_tables = [feature.table for feature in features if feature.reads_quantities]
        self.reads_characters = any(feature.reads == "characters" for feature in features)

    def words(self, annotation: Annotation) -> tuple[Words, Tensor]:
        """As from `WordChoice`."""
        words, is_chosen = self.choice(annotation)
        if self.reads_characters and not self.choice.is_plain:
            words = repack(words)
        return words, is_chosen

    def forward(self, batch: PairBatch) -> Tensor:
        return torch.cat([feature(batch) for feature in self.features], 1)
