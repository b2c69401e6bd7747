"""The whole rebuild, on tiny models with random weights, and made-up data and corpus folders."""

import collections
import dataclasses
import itertools
import random
from pathlib import Path

import pytest
import torch
from torch.nn import functional

from stsnn.builders.corpora.held_out import HeldOut
from stsnn.builders.distillation.context import BuildContext
from stsnn.builders.distillation.distilled_model import DistilledBuild
from stsnn.builders.distillation.entailment import entailment_labelled
from stsnn.builders.distillation.judge import pairs_to_judge
from stsnn.builders.recipe import build_checkpoint
from stsnn.errors import InputError
from stsnn.model.config import Config
from stsnn.model.similarity import SimilarityModel
from stsnn.runtime.pairs import as_pairs
from stsnn.runtime.tensor_engine import tensor_runner
from stsnn.text.tokenizer import build_tokenizer
from stsnn.training.distillation import joint
from stsnn.training.distillation.student import Distillation, Taught, distil
from tests.builders.tiny_data import few_senses, write_data, write_files
from tests.helpers import make_cues, make_tokenizer

WORDS = ["man", "dog", "cat", "sings", "runs", "eats", "red", "old", "fish", "park"]
SMALL = {
    "vocabulary": 10,
    "buckets": 64,
    "dimensions": 8,
    "epochs": 16,
    "batch_size": 32,
    "misspelt": 20,
    "window": {"own_classes": 6, "shared_classes": 2, "inputs": 8, "sum_inputs": 4, "units": 16},
}
CONFIG = Path(__file__).parents[2] / "configs/default.yaml"


def sentences(count, seed):
    generator = random.Random(seed)
    return [" ".join(generator.sample(WORDS, 4)) for _ in range(count)]


def overlap(left, right):
    return len(set(left.split()) & set(right.split())) * 5 / 4


@pytest.fixture
def config(tmp_path):
    from transformers import BertConfig, BertForSequenceClassification, BertModel, BertTokenizer

    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "##s", ".", *WORDS]
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 1}
    labels = {"id2label": {0: "other", 1: "entailment"}, "label2id": {"other": 0, "entailment": 1}}
    shape = BertConfig(vocab_size=len(tokens), num_hidden_layers=1, **sizes, **labels)
    torch.manual_seed(0)
    kinds = {"teacher": BertModel, "second": BertModel, "judge": BertForSequenceClassification}
    for name, kind in kinds.items():
        folder = write_files(tmp_path / name, {"vocab.txt": tokens})
        BertTokenizer.from_pretrained(folder).save_pretrained(folder)
        kind(shape).save_pretrained(folder)

    config = Config.from_yaml(CONFIG)
    training, recipe = config.training, config.training["distil"]
    for teacher, name in zip(recipe["teachers"], ("teacher", "second"), strict=True):
        teacher["name"] = str(tmp_path / name)
    recipe["more_sentences"] = {"*.txt.gz": 1000}
    recipe["sentences"] = {"stsb_train": 1000, "*.txt.gz": 25, "*.pairs.tsv.gz": 1000}
    recipe["distillation"] |= SMALL | {"epochs": 2, "vocabulary": 100}
    recipe["edits"] = {"stsb_train": 100, "*.txt.gz": 100}
    training["match_dimensions"] = 6
    training["word_network"] |= {"words": 10, "dimensions": 4}
    training["teacher_pairs"] |= {"neighbours": 100, "random": 20}
    training["long_pairs"] = {
        name: {"count": 20, "sentences": 3} for name in training["long_pairs"]
    }
    training["joint"] |= {"head_steps": 150, "steps": 20}
    training["joint"]["pairs"]["teacher"] = 32
    for pool in ("teacher", "judged"):  # their weights are random
        training["joint"]["loss_weights"][pool] = 0.05
    training["judged_pairs"]["name"] = str(tmp_path / "judge")
    training["equivalence"]["entailment"]["name"] = str(tmp_path / "judge")
    training["equivalence"]["training"]["steps"] = 40
    return config


@pytest.fixture
def context(tmp_path):
    rated = [("captions", overlap(*pair), *pair) for pair in itertools.pairwise(sentences(61, 0))]
    rated += [("MSRpar", 5, "a zebra sings", "a zebra runs"), ("MSRvid", 5, "old zebra", "zebra")]
    rated += [("captions", 0, "A zebra, leaking.", "man runs")]
    paws = [f"{text}\t{text} cat\t{at % 2}" for at, text in enumerate(sentences(6, 3))]
    data = write_data(
        tmp_path / "data",
        {
            "stsb/sts-train.csv": ["g\t{}\ty\t1\t{}\t{}\t{}".format(*row) for row in rated],
            "stsb/sts-test.csv": ["a zebra leaking"],
            "paws/train.tsv": ["sentence1\tsentence2\tlabel", *paws, "zebra in paws\tman runs\t1"],
            "paws/dev.tsv": ["Zebra in PAWS\tanother text\t0"],
            "matching/banking77.queries.tsv": ["My zebra card?\tkey"],
        },
    )
    pairs = [f"{a}\t{b}\tneutral" for a, b in itertools.pairwise(sentences(9, 4))]
    corpus = write_files(
        tmp_path / "corpus",
        {
            "talk.txt.gz": [*sentences(40, 2), "my zebra card", "a zebra case"],
            "close.pairs.tsv.gz": [*pairs, "old man\ta zebra leaking\tparaphrase"],
        },
    )
    cases = write_files(tmp_path, {"cases.tsv": ["kind\tA zebra case."]}) / "cases.tsv"
    return BuildContext(data, tmp_path / "cache", torch.device("cpu"), corpus, (cases,))


@pytest.fixture
def tiny_tables(monkeypatch, wordnet):
    builder = "stsnn.builders.distillation.distilled_model"
    monkeypatch.setattr(f"{builder}.build_cues", lambda *_: make_cues())
    monkeypatch.setattr("nltk.corpus.wordnet", few_senses(wordnet, WORDS))


def start(config, context):
    return DistilledBuild(config, {"folding": (build_tokenizer(reads_signs=True), [])}, context)


@pytest.mark.usefixtures("tiny_tables")
def test_a_rebuild_learns_credits_its_sources_and_repeats_from_its_cache(config, context, tmp_path):
    first = build_checkpoint(config, context)
    assert first.model.tables["vectors"].vocabulary.words() == [".", *WORDS]
    assert [source["pairs"] for source in first.sources["head"][:2]] == [60, 6]
    assert {"name": "close.pairs.tsv.gz", "terms": "not stated", "pairs": 8} in first.sources[
        "table.vectors"
    ]

    pairs = list(itertools.pairwise(sentences(100, seed=1)))
    found = torch.from_numpy(tensor_runner(first.model).scores_and_equivalence(as_pairs(pairs)))
    assert (found[:, 0] - torch.tensor([overlap(*pair) for pair in pairs])).abs().mean() < 0.5
    assert found[:, 1].mean() < 0.2

    for name in ("teacher", "second", "judge"):
        (tmp_path / name / "model.safetensors").unlink()
    again = build_checkpoint(config, context)
    torch.testing.assert_close(again.model.state_dict(), first.model.state_dict())


@pytest.mark.usefixtures("tiny_tables")
def test_no_text_that_is_learned_from_is_held_out_even_after_an_edit(config, context):
    data = start(config, context).data
    copies = data.sentences[len(data.neighbours) :]
    originals = HeldOut(data.sentences[: len(data.neighbours)])
    unlucky = [text for text in copies if text not in originals][:20]
    assert len(unlucky) == 20
    write_files(context.data, {"stsb/sts-dev.csv": unlucky})

    build, held_out = start(config, context), HeldOut(unlucky)
    sides = [side for pool in build.pools.values() for side in (pool.pairs.left, pool.pairs.right)]
    texts = {*build.taught().sentences, *(text for side in sides for text in side.to_pylist())}
    assert min(len(build.data.more_sentences), len(build.data.more_edits)) > 5
    assert texts >= set(copies[-20:]) - set(unlucky)
    assert [text for text in texts if "zebra" in text.lower() or text in held_out] == []


@pytest.mark.usefixtures("tiny_tables")
def test_the_judge_is_trusted_less_only_where_an_unlisted_word_is_put_in(config, context):
    build, settings = start(config, context), config.training["equivalence"]["entailment"]
    whole, halved = (
        entailment_labelled(
            build.data, build.spellings, settings | {"unlisted_trust": trust}, 0, context
        )
        for trust in (1, 0.5)
    )
    shares = collections.defaultdict(set)  # by the number of words that the second text lacks
    for (left, right, before), (*_, after) in zip(whole, halved, strict=True):
        shares[len(left.split()) - len(right.split())].add(after / before)
    assert shares[1] == {1}
    assert shares[0] == {1, 0.5}


def test_more_judged_pairs_keep_the_earlier_ones_and_repeat_none(config, context):
    data = start(config, context).data
    few, more = (
        pairs_to_judge(data, dict.fromkeys(["corpus", "neighbours", "edits"], count), 0)
        for count in (2, 6)
    )
    assert (len(few), len(more), len(set(more))) == (6, 18, 18)
    assert set(few) < set(more)


@pytest.mark.usefixtures("tiny_tables")
def test_joint_training_keeps_only_its_share_of_the_vectors_movement(config, context):
    build = start(config, context)

    def movements(share):
        settings = config.training["joint"] | {"kept_share": share, "vector_rate": 0.05}
        torch.manual_seed(0)
        model = build.untrained().model
        tables = [model.tables[name] for name in settings["tables"]]
        before = [functional.normalize(table.vectors) for table in tables]
        joint.train_head(
            model.head,
            model.feature_names,
            build.samples(model),
            joint.JointTraining(**settings),
            0,
        )
        joint.train_together(model, build.pools, joint.JointTraining(**settings), 0)
        after = [functional.normalize(table.vectors) for table in tables]
        return torch.stack([torch.dist(*both) for both in zip(before, after, strict=True)])

    whole = movements(1.0)
    assert (whole > 0.2).all()
    assert (movements(0.5) / whole).tolist() == pytest.approx([0.5, 0.5], abs=0.1)


def test_a_build_without_a_corpus_or_a_test_set_names_what_it_needs(config, context):
    with pytest.raises(InputError, match="--corpus"):
        build_checkpoint(config, dataclasses.replace(context, corpus=None))
    (context.data / "stsb/sts-dev.csv").unlink()
    with pytest.raises(InputError, match="sts-dev"):
        build_checkpoint(config, context)


def student_error(teach, seed, **settings):
    """How far the cosines of a student of `teach` are from its own, on new sentences."""
    tokenizer, texts = make_tokenizer(), sentences(600, seed)
    generator = torch.Generator().manual_seed(seed)
    taught = Taught(
        sentences=texts,
        targets=functional.normalize(teach(texts)),
        partners=torch.randint(300, (300, 2), generator=generator),
        to_first=torch.eye(8),
        words=WORDS,
        word_targets=functional.normalize(torch.randn(len(WORDS), 8, generator=generator)),
    )
    recipe = Config.from_yaml(CONFIG).training["distil"]["distillation"] | SMALL
    recipe |= {"word_loss": 0, "vector_rate": 0.2, "weight_rate": 0.002, "window_rate": 0.02}
    table = distil(taught, tokenizer, Distillation(**recipe | settings), seed)

    config = Config(
        {"vectors": {"type": "contextual_vectors"}},
        [{"type": "centroid", "table": "vectors"}],
        {"type": "linear"},
    )
    model = SimilarityModel(config, {"folding": tokenizer, "table.vectors": table})
    left, right = sentences(100, seed + 100), sentences(100, seed + 200)
    cosines = tensor_runner(model).features(as_pairs(zip(left, right, strict=True)))[:, 0]
    expected = functional.cosine_similarity(teach(left), teach(right))
    return float((torch.from_numpy(cosines) - expected).abs().mean())


@pytest.mark.parametrize("seed", range(3))
def test_only_the_window_layer_recovers_a_teacher_that_reads_word_order(seed):
    generator = torch.Generator().manual_seed(seed)
    truth = dict(zip(WORDS, torch.randn(len(WORDS), 8, generator=generator), strict=True))

    def teach(texts):
        """The first word counts three times."""
        repeated = (words + words[:1] * 2 for words in map(str.split, texts))
        return torch.stack([sum(map(truth.get, words)) for words in repeated])

    assert student_error(teach, seed) < 0.05
    assert student_error(teach, seed, window_rate=1e-9) > 0.1
