import itertools
import json
import random
import re
from pathlib import Path

import pytest
import yaml

import stsnn
from stsnn.storage.table_file import load_table
from tests.helpers import random_pairs
from tests.reference import tables as oracles

GENERATOR = random.Random(0)
TOPICS = [[f"{topic}{letter}" for letter in "abcdefghijklmnopqrst"] for topic in ("joy", "woe")]
PLAIN = ("--form", "surface", "--words", "all")
VECTORS = "Dog 1 0 0\ndog 0 0 1\npuppy 2 0.2 0\nice_cream 0 1 0\ncar 0 1 0\n"


def sentence(topic):
    return " ".join(GENERATOR.sample(TOPICS[topic], 4))


@pytest.fixture(autouse=True)
def _files(run):
    Path("corpus.txt").write_text("".join(f"{sentence(n % 2)}\n" for n in range(400)))
    Path("words.tsv").write_text("joya\tjoyb\t9\nwoea\twoec\t8\njoya\twoea\t1\njoyc\tnone\t0\n")
    rows = [(4 * (n % 2), sentence(0), sentence(1 - n % 2)) for n in range(60)]
    Path("mine.tsv").write_text("".join("{}\t{}\t{}\n".format(*row) for row in rows))


def write_config(kind, features, **settings):
    config = {"tables": {"mine": {"type": kind}}, "features": features, "head": {"type": "linear"}}
    Path("model.yaml").write_text(yaml.safe_dump(config | settings))


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        ("pmi", "word_pairs"),
        ("pmi --alpha 1", "word_pairs"),
        ("contexts --window 1", "contexts"),
        ("network --neighbours 5", "word_pairs"),
        ("network --neighbours 25 --metric attributional --base contexts", "word_pairs"),
    ],
)
def test_a_table_from_a_corpus_drives_a_model(run, command, kind):
    built = run(
        "build", *command.split(), "corpus.txt", *PLAIN, "-o", "t", "--wordsim", "words.tsv"
    )
    assert (built.code, built.err) == (0, "")
    assert f"type: {kind}" in built.out
    assert float(re.search(r"words.tsv: Pearson (\S+),", built.out)[1]) > 0.6

    write_config(kind, [{"type": "alignment", "table": "mine"}])
    assert run("build", "model", "model.yaml", "mine.tsv", "--table", "mine=t", "-o", "m").code == 0
    Path("t").unlink()
    related, unrelated = stsnn.load("m").predict([("joya joyb", "joyc joyd"), ("joya", "woea")])
    assert related > unrelated + 1


def test_a_corpus_is_read_as_lemmas_of_content_words_by_default(run):
    Path("corpus.txt").write_text("The dogs barked at the cats.\nThe dogs ate the bones.\n" * 3)
    assert run("build", "pmi", "corpus.txt", "-o", "t").code == 0
    assert load_table(Path("t"))[0].vocabulary.words() == ["dog", "bark", "bone", "cat", "eat"]


@pytest.mark.parametrize("content", [VECTORS, "5 3\r\n" + VECTORS.replace("\n", " \r\n")])
def test_glove_and_word2vec_text_load_as_a_table(run, content):
    Path("vectors.txt").write_bytes(content.encode())
    assert run("build", "vectors", "vectors.txt", "-o", "t").code == 0
    table = oracles.WordVectors(load_table(Path("t"))[0])
    assert list(table.rows) == ["dog", "puppy", "car"]
    assert table.similarity("dog", "puppy") == pytest.approx(0.995, abs=0.002)
    assert table.similarity("dog", "car") == 0
    assert table.similarity("cars", "car") > table.similarity("cars", "dog")


@pytest.mark.parametrize(
    ("header", "flags"),
    [
        ("Word,N,Valence,Arousal", ""),
        ("Description\tWord No.\tValence Mean\tArousal Mean", ""),
        ("term,n,v,a", "--columns term v a"),
    ],
)
def test_affect_spreads_the_norms_to_unrated_words(run, header, flags):
    rows = [
        (word, 1, 8 - 6 * topic, 3 + 2 * topic) for topic in (0, 1) for word in TOPICS[topic][1:]
    ]
    rows += [("joyb (a sense)", 1, 8, 3), ("two words", 1, 5, 5)]
    delimiter = "\t" if "\t" in header else ","
    Path("norms.txt").write_text(
        "\n".join([header, *(delimiter.join(map(str, row)) for row in rows)])
    )
    result = run(
        "build", "affect", "corpus.txt", "--norms", "norms.txt", *PLAIN, *flags.split(), "-o", "t"
    )
    figures = yaml.safe_load(result.out)
    assert figures["rated_words"] == 38
    assert min(figures["held_out_valence"], figures["held_out_arousal"]) > 0.9
    ratings = oracles.Affect(load_table(Path("t"))[0]).ratings(["joya", "woea"])
    assert ratings == [pytest.approx([0.75, -0.5], abs=0.1), pytest.approx([-0.75, 0], abs=0.1)]


@pytest.mark.parametrize("command", ["distributional nouns.txt --window 3", "memory dm.txt"])
def test_klues_tables_build_from_a_corpus_or_from_distributional_memory(run, command):
    topics = [["dog", "cat", "horse", "cow", "sheep"], ["car", "truck", "bus", "train", "van"]]
    lines = [GENERATOR.sample(topics[n % 2], 2) for n in range(300)]
    Path("nouns.txt").write_text("".join(f"The {a} and the {b}.\n" for a, b in lines))
    Path("dm.txt").write_text("".join(f"{a}-n\tcoord\t{b}-n\t2.5\n" for a, b in lines))
    rated = itertools.combinations([(word, n) for n in (0, 1) for word in topics[n]], 2)
    Path("rated.tsv").write_text(
        "".join(f"{a}\t{b}\t{9 if m == n else 1}\n" for (a, m), (b, n) in rated)
    )
    built = run("build", *command.split(), "--ratings", "rated.tsv", "--dimensions", "2", "-o", "t")
    figures = yaml.safe_load(built.out)
    assert (figures["words"], figures["rated_pairs"]) == (10, 45)
    assert figures["composite_pearson"] > 0.9
    table = oracles.Distributional(load_table(Path("t"))[0], "strict")
    assert table.similarity("dog/n", "cat/n") > 0.7
    assert table.similarity("dog/n", "bus/n") == 0


def test_selection_and_domains_from_file_names(run):
    run("build", "pmi", "corpus.txt", *PLAIN, "-o", "t")
    Path("other.train.tsv").write_text(Path("mine.tsv").read_text().replace("4\t", "2\t"))
    features = [{"type": "soft_hit_rates", "table": "mine"}, {"type": "character_lcs"}]
    write_config("word_pairs", features, head={"type": "per_domain", "domains": ["mine", "other"]})
    flags = ("--table", "mine=t", "--select", "-o", "m")
    result = run("build", "model", "model.yaml", "mine.tsv", "other.train.tsv", *flags)
    scorer = stsnn.load("m")
    assert result.out.split() == scorer.feature_names
    assert len(scorer.feature_names) < 5
    mine, other = (
        json.loads(run("evaluate", "mine.tsv", "--model", "m", "--json", "--domain", domain).out)
        for domain in scorer.domains
    )
    assert mine["weighted"]["rmse"] < 1 < other["weighted"]["rmse"]


@pytest.mark.parametrize(
    ("content", "command", "message"),
    [
        (None, "pmi absent.txt", "cannot read absent.txt"),
        (b"one line", "pmi in", "too small"),
        (b"caf\xe9", "contexts in", "not UTF-8"),
        (None, "pmi corpus.txt --form root", "--form must be one of"),
        (None, "network corpus.txt --metric other", "maximum-sense or attributional"),
        (b"dog 1 0\ncat 1\n", "vectors in", "entry 2: expected a word and 2 finite numbers"),
        (b"dog 1 nan\n", "vectors in", "entry 1"),
        (b"2 3\n\xff\x00", "vectors in", "binary format"),
        (b"dog-n coord 2\n", "memory in --ratings words.tsv", "line 1: expected word, link"),
        (b"", "vectors in", "no word vectors"),
        (b"a,b,c\nx,1,2\n", "affect corpus.txt --norms in", "--columns WORD VALENCE AROUSAL"),
        (
            b"word,valence,arousal\nx,0.5,2\n",
            "affect corpus.txt --norms in",
            "line 2: ratings run from 1",
        ),
        (b"word,valence,arousal\nx,5,2\n", "affect corpus.txt --norms in", "only 0 words"),
        (None, "model model.yaml mine.tsv", "needs table.mine"),
        (None, "model model.yaml mine.tsv --table t", "NAME=FILE"),
        (b"junk", "model model.yaml mine.tsv --table mine=in", "not a whole table"),
        (b"80\ta b\tc d\n", "model plain.yaml in", "line 1: the gold score is 80, not from 0 to 5"),
    ],
)
def test_a_failure_is_one_line_and_writes_nothing(run, content, command, message):
    write_config("word_pairs", [{"type": "containment"}], tables={})
    Path("model.yaml").rename("plain.yaml")
    write_config("word_pairs", [{"type": "alignment", "table": "mine"}])
    if content is not None:
        Path("in").write_bytes(content)
    result = run("build", *command.split(), "-o", "out")
    assert (result.code, result.err.count("\n"), Path("out").exists()) == (1, 1, False)
    assert message in result.err


def test_defaults_config_is_assembled_from_its_own_tables(run):
    config = Path(__file__).parents[2] / "configs/default.yaml"
    rows = [f"the {a}\tthe {b}\t{at % 6}\n" for at, (a, b) in enumerate(random_pairs(60))]
    Path("rated.tsv").write_text("text1\ttext2\tscore\n" + "".join(rows), encoding="utf-8")
    command = ["build", "model", config, "rated.tsv", "-o", "mine"]
    assert "the config needs table.vectors" in run(*command).err
    assert "--select" in run(*command, "--base", "default", "--select").err
    assert run(*command, "--base", "default").code == 0
    pairs = [("a man sings", "a man is singing"), ("pressure > 40", "pressure < 40")]
    mine, default = stsnn.load("mine"), stsnn.load()
    assert mine.equivalence(pairs) == pytest.approx(default.equivalence(pairs))
    assert len(set(mine.predict(random_pairs(60)))) > 10
