"""Every digit and sign counts, and the ways to write one number, date or time do not."""

import copy
import dataclasses
import functools
import itertools
import random

import numpy as np
import pyarrow as pa
import pytest
import torch
from torch.testing import assert_close

from scripts.benchmarks.cuda_branches import cuda_branches
from stsnn.storage.arrays import read_stored
from stsnn.storage.manifest import find_checkpoint
from stsnn.text.strings import split_strings
from tests.engines import ENGINES, SharedScorer, require
from tests.helpers import tensors
from tests.reference import numbers
from tests.reference.spelling import Reader
from tests.runtime.test_native_engine import assert_agree
from tests.spelled import make_spelled_model

# A line's phrases are equivalent, and differ from those of all other lines.
IN_EVERY_VERSION = """
1e-5 | 1E-5
1e5
UTC-5 | utc\u22125
UTC 5 | UTC5
EST-7
EST 7
1..5
1 5
x-10
x 10
2 | two | 2.00
2:0
-2
-02
2\u0663
2:5 k
2.5 k | 2500
1.00000001 k
1000
one hundred and two hundred
10200 | ten thousand two hundred
one hundred | 100
one thousand and two thousand
3000
one hundred thousand and two hundred thousand
300000 | three hundred thousand
between five hundred and one thousand
between 501000
twenty zero
20
V | 5
5 million
5 5
12345678901234567890
12345678901234567891
"""
IN_VERSION_2 = """
3rd | third
3 | three | III
twice
2
2:00
21st | twenty-first
2.5E-03 | 0.0025 | 2.5e-3
2.5e3 | 2.5E+03 | 2,500
-2.5e3 | -2500
2.5 e 3
5.30 p.m. | 17:30 | 5:30pm
5.30 a.m. | 05:30 | 5:30 AM
5:30
5.30
1 pm | one pm | 1:00 p.m. | 13:00
12 am | 00:00
12 pm
2021-03-15 | 2021/03/15 | 15 March 2021 | March 15th, 2021 | 15th of Mar 2021 | 15-Mar-2021
15 May 2021 | May the 15th, 2021
Mar 16 2021
March 2021
3 March | March 3rd | March the third | 3rd of March
03/04/2021
3 April 2021
4 March 2021
(202) 555-0143 | 202-555-0143 | 2025550143 | 202 555 0143 | 202.555.0143 | (202)555-0143
202-555-0134
+1 202 555 0143 | +1 (202) 555-0143 | +12025550143
1-202-555-0143 | 1-(202) 555-0143 | 12025550143
+44 20 7946 0958 | +442079460958
020 7946 0958 | 02079460958 | (020) 7946-0958
2079460958
212, 315, 4127
2123154127
200 300 4000
200-300-4000
2003004000
20210-20220
2021020220
10 MB | 10 mb | 10MB | 10 megabytes
10 Mb | 10Mb
8 Mbps | 8 MBPS | 8 mbps
8 MBps
4 mW
4 MW
10 kg | 10 KG | 10 Kg
"""
FORMS = """# -# ### #.# -#.## #,### #:# ##:## #/# #-# ##-## #+# #e# #e-# #.#E+0# #.#.# #x# #% $#.#
    #^-# UTC-# GMT+# n-# 0## #th #.#k ##################### 202#-0#-1# (###)_###-####
    +##_###_####### 0##_####_#### #.1#_pm 1#_May_19## May_#,_20## #_to_# #_#
    #_#/# #'#" <# >=# #_-_#"""
PARTS = """1 2 5 03 12 15 31 0 00 202 555 0143 2021 020 7946 44 2.5 5.30 17:30 05:30 2:0 3.10 -4 .5
    3rd 202.555.0143 1234567890123456 one two twenty third twice zero half hundred thousand million
    dozen k and between of the March may sept am p.m. e E Mb MB mW m\u03a9 v UTC x \u0663"""
MARKS = [*["", " ", " ", " ", "-"] * 2, *"/+():.", ", ", ") ", " (", " +"]


@functools.cache
def scorer_of(version, engine):
    require(engine)
    stored = read_stored(find_checkpoint("default"))
    manifest = copy.deepcopy(stored.manifest)
    manifest["config"]["spelling"]["type"] = f"respelling-{version}"
    return SharedScorer(dataclasses.replace(stored, manifest=manifest), engine)


def number_hashes(scorer, texts):
    engine = scorer._runner.engine
    with engine.running():
        analysis = engine.analyse([pa.array(texts, pa.large_string())], reused=True)
        return engine.search_keys(analysis).tolist()


def groups_of(lines):
    return [line.split(" | ") for line in lines.strip().splitlines()]


def seeded_texts(count):
    """Listed phrases, and parts of such with all sorts of marks between them."""
    generator = random.Random(0)
    phrases = [*itertools.chain(*groups_of(IN_EVERY_VERSION), *groups_of(IN_VERSION_2))]
    pools = [PARTS.split(), PARTS.split()[:16], PARTS.split()[27:41], phrases]
    texts = []
    for _ in range(count):
        parts = generator.choices(generator.choice(pools), k=generator.randint(1, 7))
        texts.append("".join(generator.choice(MARKS) + part for part in parts))
    return phrases + texts


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("version", "lines"),
    [(1, IN_EVERY_VERSION), (2, IN_EVERY_VERSION), (2, IN_VERSION_2)],
    ids=["1", "2", "2 alone"],
)
def test_which_phrases_are_equivalent(version, lines, engine):
    scorer = scorer_of(version, engine)
    rows = [
        (f"We noted {own} there", at) for at, group in enumerate(groups_of(lines)) for own in group
    ]
    both = list(itertools.combinations(rows, 2))
    pairs, is_same = [(a[0], b[0]) for a, b in both], np.array([a[1] == b[1] for a, b in both])
    found = scorer.equivalence(pairs)
    assert [pairs[at] for at in np.flatnonzero(np.where(is_same, found < 1, found > 0.05))] == []

    # Deduplication compares only the texts whose numbers hash alike.
    left, right = zip(*itertools.compress(pairs, is_same), strict=True)
    assert number_hashes(scorer, left) == number_hashes(scorer, right)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("version", [1, 2])
def test_changing_or_dropping_a_digit_or_a_sign_never_leaves_texts_equivalent(version, engine):
    generator, pairs = random.Random(0), []
    for form in FORMS.split() * 3:
        own = "".join(generator.choice("123456789") if c == "#" else c for c in form)
        own, is_phone = own.replace("_", " "), "##-####" in form
        for at, character in enumerate(own):
            others = ""
            if character.isdigit():
                others = generator.sample("0123456789", 2)
            elif character in "-+:/.%$^<>=" and not (is_phone or "E+" in form[at - 1 : at + 1]):
                others = [*generator.sample("-+:/", 2), " "]
            for other in [*others, ""] if others else []:
                changed = own[:at] + other + own[at + 1 :]
                if other != character and not is_rewritten(own, changed):
                    pairs.append((f"We noted {own} there", f"We noted {changed} there"))
    found = scorer_of(version, engine).equivalence(pairs)
    assert len(pairs) > 1500
    assert [pairs[at] for at in np.flatnonzero(found > 0.05)] == []


def is_rewritten(own, changed):
    """`2.5E+03` and `2.5E+3` are one number, and `5.30 pm` and `5:30 pm` one time."""
    return changed == own.replace("E+0", "E+") or ("pm" in own and changed == own.replace(".", ":"))


@pytest.mark.parametrize("version", [1, 2])
def test_keys_and_flags_equal_the_oracle_on_texts_that_meet_every_rule(version):
    model, texts = make_spelled_model(type=f"respelling-{version}"), seeded_texts(1500)
    reader, split = Reader(model), split_strings(texts, model.tokenizer)
    tokens = model.analyse(split).views[0].tokens
    found = zip(*(column.tolist() for column in tokens[:2]), strict=True)
    for text in texts:
        expected = [(token.key, token.flags) for token in reader.read(text)]
        assert list(itertools.islice(found, len(expected))) == expected, text
    rules = {"ratio", "stray character", "two ends"}
    if version == 2:
        rules |= {"ordinal", "frequency", "pattern that yields", *numbers.PATTERNS.split()}
        rules |= {"ungrouped phone", "American phone", "phone with a plus", "phone with a zero"}
    assert rules <= set(+reader.reached)
    with cuda_branches():
        assert_close(model.analyse(split).views[0].tokens, tokens)


def test_torchscript_reads_them_alike():
    model, texts = make_spelled_model(type="respelling-2"), seeded_texts(100)
    pairs = tensors(list(itertools.pairwise(texts)))
    assert_close(torch.jit.script(model)(*pairs), model(*pairs))


@pytest.mark.parametrize("version", [1, 2])
def test_the_engines_agree(version):
    native, tensor = (scorer_of(version, engine) for engine in ENGINES)
    texts = seeded_texts(1500)
    hashes = zip(texts, number_hashes(native, texts), number_hashes(tensor, texts), strict=True)
    assert [text for text, ours, theirs in hashes if ours != theirs] == []
    pairs = list(itertools.pairwise(texts))
    assert_agree(native, tensor, pairs[:400] + [(text, text.upper()[1:]) for text in texts[:600]])
