import gzip

from stsnn.annotate.annotator import Annotator
from stsnn.builders.annotation.tagger import TaggerSettings, tagging_accuracy, train_tagger
from stsnn.builders.annotation.word_forms import build_word_forms
from stsnn.builders.corpora.treebank import read_treebank
from stsnn.text.strings import by_text, split_strings
from tests.helpers import make_tokenizer

TREEBANK = {
    "The geese didn't walk.": (
        "The/the/DET geese/goose/NOUN did/do/AUX n't/not/PART walk/walk/VERB ././PUNCT"
    ),
    "They took a walk": "They/they/PRON took/take/VERB a/a/DET walk/walk/NOUN",
    "Send e-mails :)": "Send/send/VERB e-mails/e-mail/NOUN :)/:)/SYM",
}


def test_a_tagger_and_word_forms_are_learned_from_a_treebank(tmp_path):
    with gzip.open(tmp_path / "tiny.conllu.gz", "wt") as file:
        for text, tokens in TREEBANK.items():
            file.write(f"# text = {text}\n1-2\tignored\t_\t_\t_\n")
            for number, token in enumerate(tokens.split(), 1):
                file.write("\t".join([str(number), *token.split("/"), "_"]) + "\n")
    sentences, tokenizer = read_treebank(tmp_path / "tiny.conllu.gz"), make_tokenizer()
    settings = TaggerSettings(width=16, buckets=256, epochs=20, batch_size=6, learning_rate=0.02)
    tagger = train_tagger(sentences * 10, tokenizer, settings, seed=0)
    assert tagging_accuracy(tagger, sentences, tokenizer) == (11 / 12, 12)  # no word overlaps ":)"

    def morphy(word, part):
        return {("cats", "n"): "cat", ("took", "v"): "wrong"}.get((word, part))

    forms = build_word_forms(["cats"], sentences, tokenizer, morphy, stem=lambda word: word[:3])
    text = split_strings(["They took the cats", "The geese e-mails"], tokenizer)
    annotation = Annotator(tagger, forms)(text, ["stem"])
    assert by_text(annotation.forms["lemma"]) == [
        ("they", "take", "the", "cat"),
        ("the", "goose", "e", "mails"),
    ]
    assert by_text(annotation.forms["stem"])[0] == ("the", "too", "the", "cat")
