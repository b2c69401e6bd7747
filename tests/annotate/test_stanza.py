"""The real stanza pipeline, on a tiny tagger and lemmatiser from stanza's own trainers."""

import socket
import sys

import pytest
import torch
from numpy.testing import assert_allclose

import stsnn
from stsnn.annotate.tags import NAMES
from stsnn.storage.checkpoint import Checkpoint
from stsnn.text.strings import by_text, split_strings
from tests.helpers import EDGE_PAIRS, make_model

pytestmark = pytest.mark.filterwarnings("ignore")  # stanza's own

# "blorp" is a lemma that only this treebank has, so it shows whose answer was used.
TREEBANK = [
    "The/the/DET dogs/dog/NOUN ran/blorp/VERB ././PUNCT",
    "A/a/DET man/man/NOUN is/be/AUX n't/not/PART old/old/ADJ ././PUNCT",
    "Émile/Émile/PROPN ,/,/PUNCT the/the/DET man/man/NOUN ,/,/PUNCT sings/sing/VERB",
]
FEATURES = [{"type": "hard_hit_rates", "form": "lemma", "words": "content", "max_order": 2}]


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    from stanza.models import lemmatizer, tagger

    folder = tmp_path_factory.mktemp("stanza")
    lines = []
    for sentence in TREEBANK * 20:
        for number, token in enumerate(sentence.split(), 1):
            word, lemma, tag = token.split("/")
            lines.append(f"{number}\t{word}\t{lemma}\t{tag}\t{tag}\t_\t{number - 1}\tdep\t_\t_")
        lines.append("")
    treebank = folder / "train.conllu"
    treebank.write_text("\n".join(lines) + "\n", encoding="utf-8")
    (folder / "resources.json").write_text('{"en": {}}')

    common = f"--train_file {treebank} --eval_file {treebank} --save_dir {folder} --shorthand en_x"
    small = """--no_pretrain --no_char --lang en --num_layers 1 --hidden_dim 16 --word_emb_dim 16
        --deep_biaff_hidden_dim 16 --composite_deep_biaff_hidden_dim 8 --dropout 0 --word_dropout 0
        --max_steps 150 --eval_interval 150 --lr 0.02"""
    tagger.main(f"{common} {small} --cpu --save_name pos.pt".split())
    lemmatizer.main(f"{common} --dict_only --cpu --save_name lemma.pt".split())
    paths = {
        "pos_model_path": folder / "pos.pt",
        "lemma_model_path": folder / "lemma.pt",
        "dir": folder,
    }
    return {"type": "stanza", "use_gpu": False} | {name: str(path) for name, path in paths.items()}


@pytest.fixture(autouse=True)
def _no_network(monkeypatch):
    attempts = []

    def refuse(*arguments, **_):
        attempts.append(arguments)
        raise OSError("no network in this test")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    yield
    assert not attempts


def test_gives_the_same_tensors_as_the_tensor_annotator(settings):
    model = make_model(FEATURES, annotator=settings)
    texts = ["The dogs ran.", "", "A man isn’t old.", "  ", "E\u0301mile, the man, sings"]
    text = split_strings(texts, model.tokenizer)
    theirs = model.annotate(text, ["lemma", "stem"])
    ours = make_model(FEATURES).annotate(text, ["lemma", "stem"])

    tags = "DET NOUN VERB DET NOUN AUX PART ADJ PROPN DET NOUN VERB"
    assert " ".join(NAMES[tag] for tag in theirs.tags) == tags
    lemmas = ["the dog blorp", "", "a man be not old", "", "emile the man sing"]
    assert [" ".join(words) for words in by_text(theirs.forms["lemma"])] == lemmas
    assert theirs.tags.dtype == ours.tags.dtype
    assert torch.equal(theirs.is_stop, ours.is_stop)
    assert by_text(theirs.forms["stem"]) == by_text(ours.forms["stem"])
    differs = theirs.forms["lemma"].hashes != ours.forms["lemma"].hashes
    assert differs.nonzero().flatten().tolist() == [2]


def test_a_saved_scorer_scores_empty_and_odd_texts(settings, tmp_path):
    model = make_model(FEATURES, annotator=settings)
    with torch.no_grad():
        model.head.weight.fill_(2)
    stsnn.Scorer(Checkpoint(model, {})).save(tmp_path)
    scorer = stsnn.load(tmp_path, "cpu")
    pairs = [("The dogs ran.", "The man ran."), ("½ ≠ ⑴ …", "a\u00a0b"), *EDGE_PAIRS]
    scores = scorer.predict(pairs)
    assert scores[0] == pytest.approx(1)
    assert_allclose(scores, [scorer.score(right, left) for left, right in pairs], atol=1e-4)
    assert scorer.predict([]).shape == (0,)


def test_absent_models_are_named_and_not_fetched(tmp_path):
    with pytest.raises(stsnn.DependencyError, match=r"stanza\.download"):
        make_model(FEATURES, annotator={"type": "stanza", "dir": str(tmp_path)})


def test_an_absent_package_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "stanza", None)
    with pytest.raises(stsnn.DependencyError, match="stanza extra"):
        make_model(FEATURES, annotator={"type": "stanza"})


def test_export_is_refused_with_the_reason(settings, tmp_path):
    scorer = stsnn.Scorer(Checkpoint(make_model(FEATURES, annotator=settings), {}))
    with pytest.raises(stsnn.InputError, match="uses stanza cannot be exported: stanza runs in"):
        scorer.export(tmp_path / "model.pt")
    assert not list(tmp_path.iterdir())
