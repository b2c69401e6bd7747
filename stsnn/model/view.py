"""The features that read the same words in the same form, and so share their matrices."""

import torch
from torch import Tensor, nn

from stsnn.annotate import tags
from stsnn.annotate.annotator import Annotation
from stsnn.features.base import Feature, MatrixFeature, PairBatch
from stsnn.text.words import Words, repack, select, without_repeats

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

    def forward(self, annotation: Annotation) -> Words:
        words = annotation.forms[self.form]
        if self.words == "all":
            return words
        if self.words == "non_stop":
            return select(words, ~annotation.is_stop)
        if self.words == "keywords":
            return without_repeats(select(words, ~annotation.is_stop))
        return select(words, self.keeps_tag[annotation.tags])


class View(nn.Module):
    # Declared, as TorchScript cannot infer the type of an empty list.
    tables: list[str]
    matrix_tables: list[str]

    def __init__(self, choice: WordChoice, features: list[Feature]) -> None:
        super().__init__()
        self.choice = choice
        self.features = nn.ModuleList(features)
        self.names = [choice.prefix() + name for feature in features for name in feature.names]
        self.tables = [table for feature in features for table, _ in feature.needs()]
        self.matrix_tables = [
            feature.table for feature in features if isinstance(feature, MatrixFeature)
        ]
        self.reads_characters = any(feature.reads == "characters" for feature in features)

    def words(self, annotation: Annotation) -> Words:
        words: Words = self.choice(annotation)
        return repack(words) if self.reads_characters and not self.choice.is_plain else words

    def forward(self, batch: PairBatch) -> Tensor:
        return torch.cat([feature(batch) for feature in self.features], 1)
