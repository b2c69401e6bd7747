"""The whole rebuild, on a tiny teacher with random weights and a made-up data folder."""

import itertools
import random
from pathlib import Path

import pytest
import torch
from torch.nn import functional

from stsnn.builders.corpora.held_out import distinct_and_unseen
from stsnn.builders.distillation.cache import BuildContext
from stsnn.builders.distillation.distil import Distillation, distil
from stsnn.builders.recipe import build_checkpoint
from stsnn.model.config import Config
from stsnn.model.similarity import SimilarityModel
from stsnn.runtime.pairs import as_pairs
from stsnn.runtime.tensor_engine import tensor_runner
from tests.helpers import make_cues, make_tokenizer

WORDS = ["man", "dog", "cat", "sings", "runs", "eats", "red", "old", "fish", "park"]
SMALL = {
    "vocabulary": 10,
    "buckets": 64,
    "dimensions": 8,
    "epochs": 30,
    "batch_size": 32,
    "misspelt": 20,
}
CONFIG = Path(__file__).parents[2] / "configs/default.yaml"


def sentences(count, seed):
    generator = random.Random(seed)
    return [" ".join(generator.sample(WORDS, 4)) for _ in range(count)]


def overlap(left, right):
    return len(set(left.split()) & set(right.split())) * 5 / 4


@pytest.fixture
def config(tmp_path, monkeypatch):
    from transformers import BertConfig, BertModel, BertTokenizer

    monkeypatch.setattr(
        "stsnn.builders.distillation.distilled_model.build_cues", lambda *_: make_cues()
    )
    folder = tmp_path / "teacher"
    folder.mkdir()
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "##s", ".", *WORDS]
    (folder / "vocab.txt").write_text("\n".join(tokens))
    BertTokenizer.from_pretrained(folder).save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 1}
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(tokens), num_hidden_layers=1, **sizes)).save_pretrained(
        folder
    )

    config = Config.from_yaml(CONFIG)
    recipe = config.training["distil"]
    recipe["teacher"]["name"] = str(folder)
    recipe["sentences"] = {"stsb_train": 1000}
    recipe["distillation"] |= SMALL | {"epochs": 2}
    recipe["edits"] = {"stsb_train": 100}
    config.training.update(match_dimensions=6, neighbour_pairs=100)
    config.training["joint"] |= {"head_steps": 300, "steps": 20}
    config.training["joint"]["pairs"]["teacher"] = 32
    config.training["joint"]["loss_weights"]["teacher"] = 0.05  # its weights are random
    return config


@pytest.fixture
def tiny_data(tmp_path):
    pairs = itertools.pairwise(sentences(61, seed=0))
    train = [f"g\tcaptions\ty\t1\t{overlap(*pair)}\t{pair[0]}\t{pair[1]}\n" for pair in pairs]
    train += ["g\tMSRpar\ty\t1\t5\tnoncommercial row\tnoncommercial row\n"]
    train += ["g\tcaptions\ty\t1\t0\tA zebra, leaking.\tman runs\n"]
    files = {"stsb/sts-train.csv": "".join(train), "stsb/sts-test.csv": "a zebra leaking\n"}
    others = ["stsb/sts-dev.csv", "sick/SICK_test_annotated.txt"]
    others += [f"sts{year}/OnWN.test.tsv" for year in (2012, 2013, 2014)]
    for name, content in (files | dict.fromkeys(others, "")).items():
        (tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "data" / name).write_text(content)
    return tmp_path / "data"


def test_a_rebuild_keeps_the_data_rules_and_repeats_from_its_cache(config, tiny_data, tmp_path):
    def build():
        return build_checkpoint(
            config, BuildContext(tiny_data, tmp_path / "cache", torch.device("cpu"))
        )

    config.training["distil"]["distillation"]["vocabulary"] = 100
    first = build()
    assert first.model.tables["vectors"].vocabulary.words() == [".", *WORDS]
    assert first.sources["head"][0]["pairs"] == 61

    pairs = list(itertools.pairwise(sentences(100, seed=1)))
    scores = torch.from_numpy(tensor_runner(first.model).scores(as_pairs(pairs)))
    assert (scores - torch.tensor([overlap(*pair) for pair in pairs])).abs().mean() < 0.5

    (tmp_path / "teacher/model.safetensors").unlink()
    torch.testing.assert_close(build().model.state_dict(), first.model.state_dict())


def test_an_absent_test_set_stops_the_build(config, tiny_data, tmp_path):
    (tiny_data / "stsb/sts-dev.csv").unlink()
    with pytest.raises(FileNotFoundError, match="sts-dev"):
        build_checkpoint(config, BuildContext(tiny_data, tmp_path / "cache", torch.device("cpu")))


def test_held_out_sentences_are_dropped_however_they_are_typed():
    texts = ["A Man sings!", "to move fast; to run", "go up", "a dog runs", "A dog runs."]
    held_out = ["a man sings", "to run.", "go up; rise", ""]
    assert distinct_and_unseen(texts, held_out, make_tokenizer()) == [("a dog runs", 3)]


def test_distilling_recovers_a_teacher_that_sums_word_vectors():
    generator = torch.Generator().manual_seed(0)
    truth = dict(zip(WORDS, torch.randn(len(WORDS), 8, generator=generator), strict=True))

    def teach(texts):
        return torch.stack([sum(truth[word] for word in text.split()) for text in texts])

    config, tokenizer, texts = Config.from_yaml(CONFIG), make_tokenizer(), sentences(300, seed=0)
    recipe = config.training["distil"]["distillation"]
    settings = Distillation(**recipe | SMALL | {"word_loss": 0, "vector_rate": 0.05})
    uninformative = torch.randn(len(WORDS), 8, generator=generator)
    table = distil(texts, teach(texts), WORDS, uninformative, tokenizer, settings, seed=0)

    config = Config(
        {"vectors": {"type": "word_vectors"}},
        [{"type": "centroid", "table": "vectors"}],
        {"type": "linear"},
    )
    model = SimilarityModel(config, {"folding": tokenizer, "table.vectors": table})
    left, right = sentences(100, seed=1), sentences(100, seed=2)
    cosines = tensor_runner(model).features(as_pairs(zip(left, right, strict=True)))[:, 0]
    mean = teach(texts).mean(0)
    expected = functional.cosine_similarity(teach(left) - mean, teach(right) - mean)
    assert (torch.from_numpy(cosines) - expected).abs().mean() < 0.05
