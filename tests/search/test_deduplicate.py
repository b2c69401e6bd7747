"""Deduplication against another set, by several columns, and as it runs on large inputs."""

import itertools
import json
import shutil

import numpy as np
import pyarrow as pa
import pytest
import torch

import stsnn
from stsnn.search.agreement import Agreement
from stsnn.search.deduplicate import deduplicate_rows
from stsnn.storage.manifest import SHIPPED
from tests.engines import both_engines, cut_chunks, shared_scorer

pytestmark = both_engines

GUITAR, PLAYS, SHOP = "A man is playing a guitar.", "A man plays a guitar.", "The shop is open."
NOUNS = ["horse", "piano", "river", "doctor", "window", "garden", "pencil", "island", "bridge"]
PHRASES = [f"{a} beside the {b} and {c}" for a, b, c in itertools.combinations(NOUNS, 3)]
NOTICE = "Thank you for your message about the {}, which our staff will answer as soon as they can."


def as_large(monkeypatch, exact_rows=20):
    """No analysis is held, there are several blocks, and the larger groups get an inverted file."""
    monkeypatch.setattr("stsnn.runtime.runner._HELD_TEXTS", 0)
    monkeypatch.setattr("stsnn.search.deduplicate.EXHAUSTIVE_PAIRS", 0)
    monkeypatch.setattr("stsnn.search.candidates._BLOCK", 32)
    monkeypatch.setattr("stsnn.search.candidates._BLOCKS_AT_ONCE", 2)
    monkeypatch.setattr("stsnn.search.candidates._EXACT_ROWS", exact_rows)


@pytest.fixture(params=["small", "large"])
def either_size(request, monkeypatch):
    if request.param == "large":
        as_large(monkeypatch)


def by_rows(scorer, rows, against=None, **options):
    def columns(rows):
        return [pa.array(column, pa.large_string()) for column in zip(*rows, strict=True)]

    merge_contrasts = options.pop("merge_contrasts", False)
    others = against and columns(against)
    return deduplicate_rows(
        scorer._runner, columns(rows), 4.5, merge_contrasts, None, against=others, **options
    )


def test_against_removes_only_what_repeats_the_other_set(default, either_size):
    other = ["", *PHRASES[:40], GUITAR, GUITAR.upper(), "Gate 5", "Gate 5 is shut"]
    texts = [SHOP, PLAYS, SHOP, "", GUITAR, PLAYS, "The shop is opne.", "Gate 6", "Gate six"]
    found = default.deduplicate(texts, against=other)
    assert (found.kept, found.removed) == ([0, 2, 3, 6, 7, 8], {1: 41, 4: 41, 5: 41})
    score = default.score(GUITAR, PLAYS)
    assert found.scores == pytest.approx({1: score, 4: 5, 5: score}, abs=1e-4)


def test_a_repeat_within_the_other_set_is_still_a_cause(default, either_size):
    assert default.deduplicate([PLAYS], against=[GUITAR, PLAYS]).removed == {0: 1}


def test_many_rows_that_a_rule_parts_from_all_of_the_other_set(default, monkeypatch):
    as_large(monkeypatch)
    texts = ["Where is order 48213?", *PHRASES]
    assert default.deduplicate(texts, against=["where is order 48213?"]).removed == {0: 0}


def test_against_may_be_empty_but_not_faulty(default):
    assert default.deduplicate([SHOP, SHOP], against=[]).kept == [0, 1]
    assert default.deduplicate([], against=[SHOP]).kept == []
    with pytest.raises(stsnn.InputError, match="row 1: the text of `against` is missing"):
        default.deduplicate([SHOP], against=[SHOP, None])
    with pytest.raises(stsnn.InputError, match="needs 2 columns, not 1"):
        by_rows(default, [(SHOP, SHOP)], [(SHOP,)])


@pytest.mark.parametrize("merge_contrasts", [False, True])
def test_every_column_must_agree(default, either_size, merge_contrasts):
    rows = [
        (GUITAR, SHOP), (PLAYS, SHOP), (GUITAR, "Snow fell"), (SHOP, GUITAR),
        (GUITAR, ""), (PLAYS, " "), ("", GUITAR), ("", ""), ("", ""), (GUITAR, SHOP.lower()),
    ]  # fmt: skip
    found = by_rows(default, rows, merge_contrasts=merge_contrasts)
    assert found.removed == {1: 0, 5: 4, 9: 0}
    score = default.score(GUITAR, PLAYS)
    assert found.scores == pytest.approx({1: score, 5: score, 9: 5}, abs=1e-4)
    assert by_rows(default, rows[4:], rows[7:1:-1]).removed == {0: 3, 1: 2, 2: 1}


@pytest.mark.parametrize("exact_rows", [20, 1000])
@pytest.mark.parametrize("template", ["{}", "Order 7: " + NOTICE], ids=["bare", "in a template"])
def test_a_large_input_gives_what_exhaustive_scoring_does(
    default, monkeypatch, template, exact_rows
):
    changed = [text.replace("beside", "besdie") for text in PHRASES[::9]]
    changed += [f"the {text}" for text in PHRASES[1::9]]
    texts = [*map(template.format, PHRASES + changed), GUITAR, "!", "?", PLAYS]
    expected = default.deduplicate(texts)
    as_large(monkeypatch, exact_rows)
    found = default.deduplicate(texts)
    assert len(expected.removed) > 5
    assert found.removed == expected.removed
    assert found.scores == pytest.approx(expected.scores, abs=1e-4)


def test_without_the_extension_faiss_gives_the_same_result(native, monkeypatch):
    texts = [GUITAR, *PHRASES, PLAYS, *(text.replace("and", "&") for text in PHRASES[::9])]
    as_large(monkeypatch)
    expected = native.deduplicate(texts)
    for module in ("candidates", "neighbours"):
        monkeypatch.setattr(f"stsnn.search.{module}.extension", lambda: None)
    assert expected.removed
    assert native.deduplicate(texts) == expected


@pytest.mark.parametrize("references", [0, 20])
def test_few_long_texts_get_candidates_and_not_every_pair(native, monkeypatch, references):
    texts = [f"Colour {number}. " + " ".join([GUITAR] * 80) for number in range(100, 140)]
    texts.append(texts[0].replace("Colour", "Color"))
    scores, counts = Agreement.scores, []

    def counted(agreement, left, right):
        counts.append(len(left))
        return scores(agreement, left, right)

    monkeypatch.setattr(Agreement, "scores", counted)
    monkeypatch.setattr("stsnn.search.deduplicate.EXHAUSTIVE_PAIRS", 10_000)
    found = native.deduplicate(texts[references:], against=texts[:references] or None)
    assert found.removed == {40 - references: 0}
    assert sum(counts) < len(texts)


def test_a_papers_model_takes_the_large_path_too(monkeypatch):
    klue = shared_scorer("klue", "tensor")
    texts = [
        *PHRASES[:24],
        GUITAR,
        "A man is not playing a guitar.",
        "The man is playing a guitar.",
    ]
    expected = klue.deduplicate(texts, 4.0)
    as_large(monkeypatch)
    assert klue.deduplicate(texts, 4.0).removed == expected.removed
    assert expected.removed[26] == 24
    assert 25 in expected.kept


def test_respellings_are_found_without_their_vectors(default, monkeypatch):
    as_large(monkeypatch)
    monkeypatch.setattr("stsnn.search.candidates._SURE_CANDIDATES", 0)
    monkeypatch.setattr("stsnn.search.candidates._COSINE_MARGIN", -1)
    first = ["Receive mail", "Sales department", "Reset the wi fi"]
    found = default.deduplicate([*first, *PHRASES, "Recieve mail", "Sales dept", "Reset the wifi"])
    assert found.removed == {87: 0, 88: 1, 89: 2}


def test_a_cluster_larger_than_the_candidates_keeps_one_row(default, monkeypatch):
    as_large(monkeypatch)
    monkeypatch.setattr("stsnn.search.candidates._BLOCK", 64)
    signed = f"{NOTICE} Kind regards from the customer service team."
    texts = [signed.format(phrase) for phrase in PHRASES]
    assert default.deduplicate(texts, 2.0, merge_contrasts=True).kept == [0]


def test_rows_with_equal_vectors_get_few_candidates_each(default, monkeypatch):
    as_large(monkeypatch)
    counts, scores = [], Agreement.scores
    monkeypatch.setattr(Agreement, "scores", lambda *a: counts.append(len(a[1])) or scores(*a))
    texts = [" < ".join(words) for words in itertools.permutations(NOUNS[:5])]
    assert default.deduplicate(texts).removed == {}
    assert 0 < sum(counts) < 30 * len(texts)


def test_threads_change_no_result(default, monkeypatch):
    as_large(monkeypatch)
    cut_chunks(monkeypatch, 4000)
    monkeypatch.setattr("stsnn.search.neighbours._BATCH", 8)
    results, before = [], torch.get_num_threads()
    for threads in (1, 3, before):
        torch.set_num_threads(threads)
        results.append(default.deduplicate(PHRASES, 2.5, merge_contrasts=True))
    assert len(results[0].removed) > 20
    assert results[0].removed == results[1].removed == results[2].removed
    assert np.isin(list(results[0].removed.values()), results[0].kept).all()


def test_numbers_part_texts_only_as_far_as_the_models_rules_do(default, tmp_path, monkeypatch):
    folder = shutil.copytree(SHIPPED / "default", tmp_path / "mild")
    manifest = json.loads((folder / "stsnn.json").read_text())
    manifest["config"]["equivalence"]["decisive_cost"] = 0.0
    (folder / "stsnn.json").write_text(json.dumps(manifest))
    mild = stsnn.load(folder, "cpu", engine=default.engine)
    texts = [NOTICE.format("order 7"), NOTICE.format("order 8")]
    least = float(mild.equivalence([texts])[0]) * 0.99
    as_large(monkeypatch)
    assert least > 0.02
    assert mild.deduplicate(texts, 1.0, min_equivalence=least).kept == [0]


LONG, OTHER_LONG = "word " * 2000, "word " * 2000 + "more"


def test_skipped_texts_are_kept_but_for_exact_copies(default, either_size):
    texts = [None, LONG, GUITAR, None, OTHER_LONG, LONG, PLAYS, "", LONG]
    with pytest.raises(stsnn.RowError, match="row 0"):
        default.deduplicate(texts)
    found = default.deduplicate(texts, skip_errors=True)
    assert (found.kept, found.removed) == ([0, 1, 2, 3, 4, 7], {5: 1, 6: 2, 8: 1})
    assert found.scores == pytest.approx({5: 5, 6: default.score(GUITAR, PLAYS), 8: 5}, abs=1e-4)
    assert default.deduplicate([LONG, None, LONG], skip_errors=True).removed == {2: 0}
    assert default.deduplicate([], skip_errors=True).kept == []


def test_skipping_keeps_the_positions_in_against(default, either_size):
    texts, other = [OTHER_LONG, None, PLAYS, LONG, OTHER_LONG], [None, LONG, SHOP, LONG, GUITAR]
    found = default.deduplicate(texts, against=other, skip_errors=True)
    assert (found.kept, found.removed) == ([0, 1, 4], {2: 4, 3: 1})


def test_a_row_with_an_over_long_text_repeats_only_if_every_column_is_a_copy(default):
    rows = [(LONG, GUITAR), (LONG, PLAYS), (LONG, None), (LONG, None), (LONG, GUITAR)]
    assert by_rows(default, rows, skip_errors=True).removed == {4: 0}
