"""Building a shipped checkpoint from the `training` section of its config."""

import logging
import unicodedata
from pathlib import Path
from typing import Any

from stsnn.annotate.annotator import Annotator
from stsnn.builders.annotation.tagger import TaggerSettings, tagging_accuracy, train_tagger
from stsnn.builders.annotation.word_forms import build_word_forms
from stsnn.builders.assemble import Parts, assemble, parts_of
from stsnn.builders.corpora import sources
from stsnn.builders.corpora.held_out import read_held_out
from stsnn.builders.corpora.treebank import read_treebank
from stsnn.builders.distillation.context import BuildContext
from stsnn.builders.distillation.distilled_model import DistilledBuild
from stsnn.builders.tables import counted_tables
from stsnn.builders.tables.counting import Corpus, count_words
from stsnn.builders.tables.wordnet import build_wordnet
from stsnn.model.config import Config
from stsnn.model.view import WordChoice
from stsnn.storage.atomic import replacing
from stsnn.storage.checkpoint import Checkpoint, load_checkpoint
from stsnn.storage.manifest import Sources, find_checkpoint
from stsnn.text.tokenizer import Tokenizer, build_tokenizer
from stsnn.training.distillation.cache import cache_key

log = logging.getLogger(__name__)

Settings = dict[str, Any]


def build_checkpoint(config: Config, context: BuildContext) -> Checkpoint:
    """Build each part that the config's `base` model does not have, then fit the head."""
    recipe = config.training
    context.cache.mkdir(parents=True, exist_ok=True)
    if "base" in recipe:
        parts = parts_of(load_checkpoint(find_checkpoint(recipe["base"])))
    else:
        unicode = {"name": f"Unicode {unicodedata.unidata_version}", "terms": "Unicode licence"}
        parts = {"folding": (build_tokenizer(reads_signs=config.spelling is not None), [unicode])}
    if "distil" in recipe:
        return DistilledBuild(config, parts, context).checkpoint()
    if "tagger" in recipe:
        parts |= _annotation(recipe, parts["folding"][0], context)
    for name, settings in recipe.get("tables", {}).items():
        log.info("building table %s", name)
        build = _wordnet if settings["build"] == "wordnet" else _counted
        parts[f"table.{name}"] = build(settings, recipe, parts, context)
    log.info("fitting the head")
    return assemble(config, parts, sorted((context.data / recipe["labels"]).glob("*.tsv")))


def corpus_files(names: list[str], context: BuildContext) -> list[Path]:
    """A text file for each source, without repeated, dev or test sentences."""
    held_out = read_held_out(context.data, needs_tuning_sets=False)
    folder = context.cache / f"corpus-{cache_key(sorted(held_out.keys))}"
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        if not (folder / f"{name}.txt").exists():
            log.info("gathering %s", name)
            texts = held_out.distinct_and_unseen(sources.SOURCES[name].read(context.data))
            with replacing(folder / f"{name}.txt") as file:
                file.write("".join(f"{text}\n" for text in texts).encode())
    return [folder / f"{name}.txt" for name in names]


def _annotation(recipe: Settings, tokenizer: Tokenizer, context: BuildContext) -> Parts:
    from nltk.corpus import wordnet
    from nltk.stem import PorterStemmer

    train, test = (read_treebank(context.data / sources.EWT.format(s)) for s in ("train", "test"))
    log.info("training the tagger")
    tagger = train_tagger(train, tokenizer, TaggerSettings(**recipe["tagger"]), recipe["seed"])
    accuracy, tokens = tagging_accuracy(tagger, test, tokenizer)
    log.info("UPOS on the test split: %.2f%% of %d tokens", 100 * accuracy, tokens)

    corpus = Corpus(corpus_files(recipe["corpus"], context), tokenizer)
    words = count_words(corpus, **recipe["word_forms"])
    forms = build_word_forms(words, train, tokenizer, wordnet.morphy, PorterStemmer().stem)
    treebank = sources.credit("ud_ewt")
    return {
        "tagger": (tagger, [treebank]),
        "word_forms": (forms, [treebank, sources.WORDNET]),
    }


def _counted(
    settings: Settings, recipe: Settings, parts: Parts, context: BuildContext
) -> tuple[Any, Sources]:
    tokenizer, tagger, forms = (parts[name][0] for name in ("folding", "tagger", "word_forms"))
    paths = corpus_files(recipe["corpus"], context)
    corpus = Corpus(paths, tokenizer, Annotator(tagger, forms), WordChoice(**settings["read"]))
    counting = counted_tables.Counting(**settings["counting"])
    options, credits = (
        dict(settings["options"]),
        [sources.credit(name) for name in recipe["corpus"]],
    )
    for option, rated in settings.get("files", {}).items():
        options[option] = context.data / rated["file"]
        credits.insert(0, {key: rated[key] for key in ("name", "terms")})
    table, figures = getattr(counted_tables, f"build_{settings['build']}")(
        corpus, counting, **options
    )
    log.info("%s", figures)
    return table, credits


def _wordnet(
    _settings: Settings, _recipe: Settings, parts: Parts, _: BuildContext
) -> tuple[Any, Sources]:
    from nltk.corpus import wordnet

    return build_wordnet(wordnet, parts["folding"][0]), [sources.WORDNET]
