"""The rules of "equivalence-2": on `default`'s parts, against their oracle, and on both engines."""

import dataclasses
import itertools
import random

import pytest
import torch
from torch.testing import assert_close

import stsnn
from stsnn.builders.assemble import parts_of
from stsnn.builders.tables import word_kinds
from stsnn.equivalence import word_flags
from stsnn.equivalence.writing import is_inverted_name
from stsnn.model.similarity import SimilarityModel
from stsnn.storage.arrays import read_stored
from stsnn.storage.checkpoint import load_checkpoint, save_checkpoint
from stsnn.storage.manifest import find_checkpoint
from tests.engines import require
from tests.equivalence.test_word_costs import assert_as_the_oracle
from tests.helpers import EDGE_PAIRS
from tests.reference import strict_rules
from tests.reference.equivalence import Judge
from tests.spelled import batch_of

PASTS = ["lived", "worked", "played", "paid", "ate", "eaten", "parked", "managed"]
# The rule that must apply, or none
CASES = """
tense | He works in York | He worked in York
tense | The bill has been paid | The bill will be paid
tense | The shop is open | The shop was open
tense | I am going to pay | I am paying
tense | I can't log in | I couldn't log in
tense | A man played a guitar | A guitar is played by a man
tense | She's lived in Hull | She lives in Hull
inflection | She lived in Hull and works in York | She lives in Hull and worked in York
moved tense | He is rich and was poor | He was rich and is poor
capitals | the Big Apple tour | the Large Apple tour
end of a name | 7 station road | 7 station street
start of a name | 7 high street | 7 tall street
traded names | Martin James | James Martin
added | Blue Sky | Blue Sky (Remix)
added | cancel the order | cancel the last order
added | IT support | support
added | vitamin A tablets | vitamin tablets
added | my standing order | my order
| a cat sitting on a mat | a cat on a mat
| a kind of mat | a mat
added | How do I sign? | How do I sign up?
added | a cheap red car | a red car abroad
number | Cancel my order | Cancel my orders
added preposition | How do I sign? | How do I sign in?
added preposition | It costs 50 dollars | It costs about 50 dollars
| The shop is open Monday | The shop is open on Monday
| Peel an onion | Peel onions
| She is cutting up the meat | She is cutting the meat
added | prices cut up to half | prices cut to half
| a girl playing outside | a girl plays outside
| Two dogs run down a beach | Two dogs run on the beach
| A man played a guitar | A man was playing a guitar
| A man ate the cake | The cake was eaten by a man
| A man plays a guitar | A guitar is played by a man
| A car parked outside | A car is parked outside
| I will pay today | I am going to pay today
| I have paid the bill | I paid the bill
| Could you send it? | Can you send it?
| a man on a busy road | a man on a busy street
| a dog wearing a collar | a dog with a collar
| Please cancel my order | cancel the order
| Van Dyke, Mary | Mary Van Dyke
| Ask Brown, Mark today | Ask Mark Brown today
"""
ROWS = [[cell.strip() for cell in line.split("|")] for line in CASES.strip().splitlines()]


def seeded_pairs(count):
    """The cases, joined and edited, with capitals and commas anywhere."""
    generator, pairs = random.Random(0), []
    pool = " ".join(itertools.chain(*(row[1:] for row in ROWS))).split()
    for _ in range(count):
        rows = generator.choices(ROWS, k=generator.randint(1, 2))
        left, right = (" ".join(row[side] for row in rows).split() for side in (1, 2))
        for words in generator.choices([left, right], k=generator.randint(0, 3)):
            at, to = generator.randrange(len(words)), generator.randrange(len(words))
            word = words.pop(at)
            edits = [word.upper(), word.title(), word + ",", "," + word, generator.choice(pool)]
            words.insert(generator.choice([at, at, to]), generator.choice([word, *edits]))
        pairs.append((" ".join(left), " ".join(right)))
    return pairs


NAMES = ["Ann Lee", "Lee, Ann", "Ann, Lee", "Lee Ann", "Lee, Ann 2", "Ann 2 Lee", "Éa Li", "Li, Éa"]
NAMES += ["B C D E F", "E F, B C D", "B C D E F G", "F G, B C D E", "red car", "car, red"]
PAIRS = [
    *EDGE_PAIRS,
    *(tuple(row[1:]) for row in ROWS),
    *itertools.combinations(NAMES, 2),
    *seeded_pairs(250),
]


def with_completions(table, rows):
    size, stored = len(rows), table.stored_tensors()
    keys, levels = (values[1:].tolist() for values in (table.synonyms.keys, table.synonyms.levels))
    cells = dict(zip(keys, levels, strict=True))
    for pair in word_kinds.COMPLETIONS:
        first, second = sorted(map(rows.get, pair))
        cells[first * size + second] = word_flags.COMPLETES
    keys, levels = torch.tensor(sorted(cells.items())).unbind(1)
    stored["row_sizes"] = torch.bincount(keys // size, minlength=size)
    return type(table)(**stored | {"columns": keys % size, "levels": levels.byte()})


@pytest.fixture(scope="module")
def checkpoint():
    shipped = load_checkpoint(find_checkpoint("default"))
    parts = {name: part for name, (part, _) in parts_of(shipped).items()}
    table = parts["table.spellings"]
    rows = {word: row for row, word in enumerate(table.synonyms.vocabulary.words())}
    for flag, words in [*word_kinds.FLAGGED.items(), (word_flags.PAST, PASTS)]:
        table.flags[[rows[word] for word in words if word in rows]] |= flag
    parts["table.spellings"] = with_completions(table, rows)
    config = shipped.model.config
    rules = config.equivalence | {"type": "equivalence-2"}
    model = SimilarityModel(dataclasses.replace(config, equivalence=rules), parts)
    model.head.load_state_dict(shipped.model.head.state_dict())
    return dataclasses.replace(shipped, model=model)


@pytest.fixture(scope="module")
def judge(checkpoint):
    return Judge(checkpoint.model)


@pytest.mark.parametrize(("rule", "left", "right"), ROWS)
def test_the_rule_that_applies(judge, rule, left, right):
    found = {
        name for side in judge.differences(left, right) for word in side for name in word.rules
    }
    assert rule in found if rule else not found


def test_equals_the_oracle(checkpoint, judge):
    assert_as_the_oracle(checkpoint.model, judge, PAIRS)
    assert judge.reached["inverted"]
    batch = batch_of(checkpoint.model, PAIRS)
    expected = [strict_rules.is_inverted_name(*judge.read_pair(*pair)) for pair in PAIRS]
    assert is_inverted_name(batch.left.tokens, batch.right.tokens).tolist() == expected
    assert sum(expected) >= 5


def test_is_scriptable(checkpoint):
    model, batch = checkpoint.model, batch_of(checkpoint.model, PAIRS)
    assert_close(torch.jit.script(model.equivalence)(batch), model.equivalence(batch))


def test_the_engines_agree_and_merge_an_inverted_name(checkpoint, tmp_path):
    require("native")
    save_checkpoint(checkpoint, tmp_path / "model")
    stored = read_stored(tmp_path / "model")
    native, tensor = (stsnn.Scorer(stored, engine) for engine in ("native", "tensor"))
    for scorer in (native, tensor):
        assert scorer.deduplicate(["Brown, Mark T.", "Mark T. Brown"]).removed
        assert not scorer.deduplicate(["Martin James", "James Martin"]).removed
    assert_close(native.predict(PAIRS), tensor.predict(PAIRS), atol=1e-3, rtol=0)
    # As costs, since most values are too near 0 to compare
    ours, theirs = (
        torch.tensor(scorer.equivalence(PAIRS)).log().clamp(min=-80) for scorer in (native, tensor)
    )
    assert_close(ours, theirs, atol=1e-2, rtol=0)
