import logging
import math
import pickle
import random

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import stsnn
from stsnn.training import fit_groups as job
from stsnn.training.group_batches import BATCH_SIZE, group_batches
from stsnn.training.group_descent import contrastive_loss
from stsnn.training.group_labels import as_grouped, split
from tests.grouped import GROUPS, JARGON, TEXTS, tickets
from tests.helpers import EDGE_PAIRS, needs_cuda, random_pairs

PAIRS = list(zip(TEXTS, TEXTS[7:], strict=False))[:40] + EDGE_PAIRS + random_pairs(60)


@pytest.fixture(scope="module")
def tuned(default):
    return default.fit_groups(TEXTS, GROUPS)


def top_1(scorer):
    """Of new texts with a product's second name, among those with its first."""
    queries, groups = tickets(1, 15)
    hits = scorer.index(TEXTS[::3]).search(queries[1::3], top_k=1)
    return np.mean(np.array([GROUPS[::3][own[0]["corpus_id"]] for own in hits]) == groups[1::3])


def test_new_texts_find_their_groups_more_often(default, tuned):
    assert top_1(tuned) > top_1(default) + 0.2


def test_frequent_unknown_words_get_rows_and_meet_their_synonyms(default, tuned):
    old, new = (
        bytes(scorer._stored().parts["table.vectors"]["spellings"]).decode().split("\n")
        for scorer in (default, tuned)
    )
    assert new[: len(old)] == old
    assert sorted(new[len(old) :]) == sorted(word for words in JARGON for word in words)
    assert tuned.predict(JARGON).mean() > default.predict(JARGON).mean() + 1


def test_other_texts_keep_their_scores(default, tuned):
    others = ["A man is playing a guitar.", "Goats climb the rocks", "It is raining in Oslo"]
    before, after = (
        scorer.similarity_matrix(others, others + TEXTS) for scorer in (default, tuned)
    )
    assert_allclose(after[:, :3], before[:, :3], atol=0.15)
    assert after[:, 3:].max() < before[:, 3:].max() + 0.3


def test_is_an_ordinary_scorer_of_the_same_size(default, tuned, tmp_path):
    assert tuned.engine == default.engine
    scores = tuned.predict(PAIRS)
    assert_allclose(tuned.predict([pair[::-1] for pair in PAIRS]), scores, atol=1e-4)
    assert tuned.predict([(JARGON[0][0],) * 2, (JARGON[0][0], "")]).tolist() == [5, 0]
    assert_array_equal(pickle.loads(pickle.dumps(tuned)).predict(PAIRS), scores)
    assert tuned.explain(*PAIRS[0]).score == pytest.approx(scores[0], abs=1e-3)
    tuned.save(tmp_path)
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) < 27e6
    again = stsnn.load(tmp_path, "cpu", engine="tensor")
    assert_allclose(again.predict(PAIRS), scores, atol=1e-3)
    assert_allclose(again.equivalence(PAIRS), tuned.equivalence(PAIRS), atol=1e-3)
    assert_allclose(again.encode(TEXTS), tuned.encode(TEXTS), atol=1e-4)
    assert again._checkpoint.sources["table.vectors"][-1]["name"] == "fine-tuned on groups"


def test_depends_on_the_seed_alone_and_changes_nothing_else(default, tuned, caplog):
    scores, states = default.predict(PAIRS), (torch.get_rng_state(), random.getstate())
    numbered = [int(name[-1]) for name in GROUPS]
    with caplog.at_level(logging.INFO, "stsnn"), torch.inference_mode():
        again = default.fit_groups([*TEXTS, "", " ", *TEXTS], [*numbered, 1, 99, *numbered])
    assert "held-out texts" in caplog.text
    assert_allclose(again.predict(PAIRS), tuned.predict(PAIRS), atol=1e-2)
    other = default.fit_groups(TEXTS, GROUPS, seed=1)
    assert np.abs(other.predict(PAIRS) - tuned.predict(PAIRS)).max() > 1e-2
    assert torch.equal(torch.get_rng_state(), states[0])
    assert random.getstate() == states[1]
    assert_array_equal(default.predict(PAIRS), scores)
    assert "on groups" not in str(default._stored().manifest["sources"])


def test_groups_that_mean_nothing_leave_the_model_unchanged(default):
    with pytest.warns(UserWarning, match="the model is unchanged") as caught:
        same = default.fit_groups(TEXTS, random.Random(0).sample(GROUPS, len(GROUPS)))
    assert caught[0].filename == __file__
    assert_array_equal(same.predict(PAIRS), default.predict(PAIRS))


def test_a_fit_that_searches_worse_is_shrunk(default, tuned, monkeypatch):
    figures = iter([8, 7, 9])
    monkeypatch.setattr(job._Fitter, "search", lambda *_: np.arange(10) < next(figures))
    with pytest.warns(UserWarning, match=r"50% is kept .*80.0% before, 90.0% after"):
        half = default.fit_groups(TEXTS, GROUPS)
    low, middle, high = (scorer.predict(JARGON).mean() for scorer in (default, half, tuned))
    assert low < middle < high


@pytest.mark.parametrize(("found", "are_shifted"), [((10, 13, 11), False), ((10, 19, 11), True)])
def test_groups_of_two_shift_vectors_only_for_a_clear_gain(
    default, monkeypatch, found, are_shifted
):
    figures = iter(found)  # by the parent, with shifts, and without
    monkeypatch.setattr(job._Fitter, "search", lambda *_: np.arange(20) < next(figures))
    pairs = [(text.split()[1], at // 6) for at, text in enumerate(TEXTS)]
    fitted = default.fit_groups(TEXTS, [str(pair) for pair in pairs])
    cosine = (fitted.encode(["slow"]) @ default.encode(["slow"]).T).item()
    assert (cosine < 0.999) == are_shifted


def test_three_texts_are_fitted_with_a_warning(default):
    texts = ["my card is late", "where is the parcel", "my card is lost"]
    with pytest.warns(UserWarning, match="too few texts"):
        small = default.fit_groups(texts, [0, 0, 1])
    assert small.score(*texts[:2]) > default.score(*texts[:2])


@pytest.mark.parametrize(
    ("texts", "groups", "cause"),
    [
        ([], [], "no texts with words"),
        (["a b", "c d"], "xy", "a sequence of groups, not str"),
        (["a b", "c d"], [1], "2 texts, but groups for 1"),
        (["a b", "c d", ""], [1, 1, 2], "all texts are in one group"),
        (["a b", "A  b", "c d"], [1, 1, 2], "no group has two different texts"),
        (["a b", None], [1, 2], "row 1: the text is missing"),
        (["a b", "c d"], ["x", None], "row 1: the group is missing"),
        (["a b", "c d"], ["x", " "], "row 1: the group is missing"),
        (["a b", "c d"], pd.Series([1, None]), "row 1: the group is missing"),
        (["a b", "c d"], pd.Series([1, None], dtype="Int64"), "row 1: the group is missing"),
        (["a b", "c d"], [1, 2.5], "row 1: the group is float"),
        (["a b", "c d"], [1, [2]], "row 1: the group is list"),
    ],
)
def test_errors_name_the_cause(default, texts, groups, cause):
    with pytest.raises(stsnn.InputError, match=cause):
        default.fit_groups(texts, groups)


def test_a_model_without_word_vectors_is_refused():
    with pytest.raises(stsnn.InputError, match="this model has none; start from default"):
        stsnn.load("deeppurple").fit_groups(TEXTS, GROUPS)


@pytest.mark.parametrize(
    "kind", [tuple, iter, np.array, pd.Series, pd.Categorical, pa.array, torch.tensor]
)
def test_groups_come_in_any_column(kind):
    assert as_grouped(["a", "b", "c"], kind([7, 3, 7])).groups.tolist() == [0, 1, 0]


def test_the_loss_is_the_plain_formula():
    logits = torch.randn(4, 5, generator=torch.Generator().manual_seed(0))
    matches = [[0], [1, 4], [], [0, 2, 3]]
    is_same = torch.tensor([[at in own for at in range(5)] for own in matches])
    expected = [
        sum(math.log(sum(map(math.exp, row))) - row[at] for at in own) / max(len(own), 1)
        for row, own in zip(logits.tolist(), matches, strict=True)
    ]
    assert_allclose(contrastive_loss(logits, is_same), expected, atol=1e-5)


def test_a_huge_group_crowds_out_no_other():
    generator = np.random.default_rng(0)
    groups = np.concatenate([np.zeros(30_000, int), np.arange(2, 1202) // 2, np.arange(601, 900)])
    rows = np.arange(len(groups))
    identities = np.where(rows % 7 == 0, -1, rows + 1)  # one text that is in many groups
    parts = split(rows, groups, identities, generator)
    assert sorted([*parts.train, *parts.held_out]) == rows.tolist()
    assert set(parts.searched) < set(parts.train)
    assert set(groups[parts.searched]) == set(groups)
    assert 0 < np.mean(groups[parts.held_out] == 0) < 0.2
    assert -1 not in identities[parts.held_out]

    centres = generator.normal(size=(900, 8)).astype(np.float32)
    batch = next(group_batches(rows, groups, centres, generator))
    assert BATCH_SIZE - 4 <= len(set(batch)) == len(batch) <= BATCH_SIZE
    assert set(np.bincount(groups[batch])) <= {0, 1, 2, 4}
    assert (groups[batch] > 600).any()


@needs_cuda
def test_runs_on_a_gpu(default):
    on_gpu = stsnn.load(device="cuda").fit_groups(TEXTS, GROUPS)
    assert on_gpu.module.device().type == "cuda"
    assert top_1(on_gpu) > top_1(default) + 0.2
