"""Building a shipped checkpoint from the `training` section of its config."""

import dataclasses
import logging
import random
import unicodedata
from pathlib import Path
from typing import Any

import torch

from stsnn.annotate.annotator import Annotator
from stsnn.builders import counted_tables, sources
from stsnn.builders.assemble import Parts, assemble, parts_of, ridge_alpha, unfitted
from stsnn.builders.cache import cache_key, encoded, fine_tuned
from stsnn.builders.counting import Corpus, count_words
from stsnn.builders.distil import Distillation, candidate_words, distil
from stsnn.builders.held_out import distinct_and_unseen, held_out_texts
from stsnn.builders.tagger import TaggerSettings, tagging_accuracy, train_tagger
from stsnn.builders.teacher import Teacher
from stsnn.builders.treebank import read_treebank
from stsnn.builders.word_forms import build_word_forms
from stsnn.builders.wordnet import build_wordnet
from stsnn.io.atomic import replacing
from stsnn.io.checkpoint import Checkpoint, Sources, find_checkpoint, load_checkpoint
from stsnn.io.pairs import as_pairs
from stsnn.model.config import Config
from stsnn.model.view import WordChoice
from stsnn.tasks.predict import examples_of
from stsnn.text.folding import Folding
from stsnn.text.unicode import build_fold_table
from stsnn.training.ridge import fit_ridge

log = logging.getLogger(__name__)

Settings = dict[str, Any]

_WORDNET = {"name": "WordNet 3.0", "terms": "WordNet 3.0 licence"}


@dataclasses.dataclass(frozen=True)
class Workshop:
    data: Path  # the public data sets
    cache: Path  # for corpora, teachers and their vectors
    device: torch.device  # where teachers run


def build_checkpoint(config: Config, workshop: Workshop) -> Checkpoint:
    """Build each part that the config's `base` model does not have, then fit the head."""
    recipe = config.training
    workshop.cache.mkdir(parents=True, exist_ok=True)
    if "base" in recipe:
        parts = parts_of(load_checkpoint(find_checkpoint(recipe["base"])))
    else:
        unicode = {"name": f"Unicode {unicodedata.unidata_version}", "terms": "Unicode licence"}
        parts = {"folding": (Folding(**build_fold_table()), [unicode])}
    if "tagger" in recipe:
        parts |= _annotation(recipe, parts["folding"][0], workshop)
    for name, settings in recipe.get("tables", {}).items():
        log.info("building table %s", name)
        build = {"distil": _distilled, "wordnet": _wordnet}.get(settings["build"], _counted)
        parts[f"table.{name}"] = build(settings, recipe, parts, workshop)

    log.info("fitting the head")
    if recipe["labels"] != "stsb_train":
        return assemble(config, parts, sorted((workshop.data / recipe["labels"]).glob("*.tsv")))
    checkpoint = unfitted(config, parts)
    pairs, labels = sources.stsb_train(workshop.data)
    examples = examples_of(checkpoint.model, as_pairs(pairs), labels)
    fit_ridge(checkpoint.model.head, examples, ridge_alpha(recipe))
    checkpoint.sources["head"] = [_credit("stsb_train", pairs=len(pairs))]
    return checkpoint


def corpus_files(names: list[str], folding: Folding, workshop: Workshop) -> list[Path]:
    """A text file for each source, without repeated, dev or test sentences."""
    held_out = held_out_texts(workshop.data)
    folder = workshop.cache / f"corpus-{cache_key(held_out)}"
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        if not (folder / f"{name}.txt").exists():
            log.info("gathering %s", name)
            texts = distinct_and_unseen(
                sources.SOURCES[name].read(workshop.data), held_out, folding
            )
            with replacing(folder / f"{name}.txt") as file:
                file.write("".join(f"{text}\n" for text, _ in texts).encode())
    return [folder / f"{name}.txt" for name in names]


def _annotation(recipe: Settings, folding: Folding, workshop: Workshop) -> Parts:
    from nltk.corpus import wordnet
    from nltk.stem import PorterStemmer

    train, test = (read_treebank(workshop.data / sources.EWT.format(s)) for s in ("train", "test"))
    log.info("training the tagger")
    tagger = train_tagger(train, folding, TaggerSettings(**recipe["tagger"]), recipe["seed"])
    accuracy, tokens = tagging_accuracy(tagger, test, folding)
    log.info("UPOS on the test split: %.2f%% of %d tokens", 100 * accuracy, tokens)

    corpus = Corpus(corpus_files(recipe["corpus"], folding, workshop), folding)
    words = count_words(corpus, **recipe["word_forms"])
    forms = build_word_forms(words, train, folding, wordnet.morphy, PorterStemmer().stem)
    treebank = _credit("ud_ewt")
    return {
        "tagger": (tagger, [treebank]),
        "word_forms": (forms, [treebank, _WORDNET]),
    }


def _counted(
    settings: Settings, recipe: Settings, parts: Parts, workshop: Workshop
) -> tuple[Any, Sources]:
    folding, tagger, forms = (parts[name][0] for name in ("folding", "tagger", "word_forms"))
    paths = corpus_files(recipe["corpus"], folding, workshop)
    corpus = Corpus(paths, folding, Annotator(tagger, forms), WordChoice(**settings["read"]))
    counting = counted_tables.Counting(**settings["counting"])
    options, credits = dict(settings["options"]), [_credit(name) for name in recipe["corpus"]]
    for option, rated in settings.get("files", {}).items():
        options[option] = workshop.data / rated["file"]
        credits.insert(0, {key: rated[key] for key in ("name", "terms")})
    table, figures = getattr(counted_tables, f"build_{settings['build']}")(
        corpus, counting, **options
    )
    log.info("%s", figures)
    return table, credits


def _wordnet(
    _settings: Settings, _recipe: Settings, parts: Parts, _: Workshop
) -> tuple[Any, Sources]:
    from nltk.corpus import wordnet

    return build_wordnet(wordnet, parts["folding"][0]), [_WORDNET]


def _distilled(
    settings: Settings, recipe: Settings, parts: Parts, workshop: Workshop
) -> tuple[Any, Sources]:
    folding, seed = parts["folding"][0], recipe["seed"]
    held_out = held_out_texts(workshop.data)
    sentences, credits = [], []
    for name, limit in settings["sentences"].items():
        texts = distinct_and_unseen(sources.SOURCES[name].read(workshop.data), held_out, folding)
        short = [text for text, words in texts if 2 <= words <= settings["max_words"]]
        chosen = random.Random(seed).sample(short, min(limit, len(short)))
        sentences += chosen
        credits.append(_credit(name, sentences=len(chosen)))

    pairs, labels = sources.stsb_train(workshop.data)
    folder = fine_tuned(settings["teacher"], pairs, labels, seed, workshop.cache, workshop.device)
    teacher = Teacher(folder, workshop.device)
    words = candidate_words(teacher.vocabulary(), sentences, folding)
    sentence_vectors, word_vectors = (
        encoded(teacher, texts, folder) for texts in (sentences, words)
    )
    distillation = Distillation(**settings["distillation"])
    table = distil(sentences, sentence_vectors, words, word_vectors, folding, distillation, seed)
    credit = {key: settings["teacher"][key] for key in ("name", "terms")}
    return table, [credit | {"fine_tuned_on": _credit("stsb_train", pairs=len(pairs))}, *credits]


def _credit(name: str, **counts: int) -> dict[str, Any]:
    return {"name": sources.SOURCES[name].name, "terms": sources.SOURCES[name].terms, **counts}
