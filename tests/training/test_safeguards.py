"""A fit stays near its parent where the labels say nothing, and is checked before it returns."""

import itertools
import warnings

import numpy as np
import pytest
from sklearn.metrics import f1_score

import stsnn
from stsnn.builders.corpora.held_out import tab_separated
from stsnn.evaluation.binary import measure_binary

METHODS = [{"method": "ridge"}, {"method": "gradient", "epochs": 3, "batch_size": 128}]
each_method = pytest.mark.parametrize("options", METHODS, ids=lambda options: options["method"])


class Catalogue:
    """Half of Abt-Buy: labels come from the first 250 queries, and the others are measured."""

    def __init__(self, data, parent):
        queries, texts = (
            np.array(tab_separated(data / f"matching/abt-buy.{part}.tsv")[1:])
            for part in ("queries", "corpus")
        )
        queries = queries[:500]
        texts = texts[np.isin(texts[:, 1], queries[:, 1])]
        self.queries, self.texts = queries[:, 0], texts[:, 0]
        self.is_right = queries[:, 1, None] == texts[:, 1]
        self.nearest = np.argsort(-parent.similarity_matrix(self.queries, self.texts), axis=1)
        self.unrelated = [row[5] for row in tab_separated(data / "stsb/sts-dev.csv")[::30]]
        self.before = self.figures(parent)

    def labelled(self, queries, nearest, with_match=False, flipped=0.0):
        cells = {
            (query, text) for query in range(queries) for text in self.nearest[query, :nearest]
        }
        cells |= set(enumerate(self.is_right[: queries * with_match].argmax(axis=1)))
        rows, columns = np.transpose(sorted(cells))
        is_flipped = np.random.default_rng(0).random(len(rows)) < flipped
        pairs = np.column_stack([self.queries[rows], self.texts[columns]])
        return pairs, self.is_right[rows, columns] ^ is_flipped

    def figures(self, scorer):
        """Top-1 by search and by score, and the highest score against an unrelated sentence."""
        queries, rows = self.queries[250:], np.arange(250, 500)
        searched = [hits[0]["corpus_id"] for hits in scorer.index(self.texts).search(queries)]
        scored = scorer.similarity_matrix(queries, self.texts).argmax(axis=1)
        top_1 = [100 * self.is_right[rows, found].mean() for found in (searched, scored)]
        return np.array([*top_1, scorer.similarity_matrix(queries, self.unrelated).max()])


@pytest.fixture(scope="module")
def catalogue(data, native):
    if not (data / "matching").is_dir():
        pytest.skip("needs the matching sets")
    return Catalogue(data, native)


@each_method
@pytest.mark.parametrize(
    ("selection", "least_gain"),
    [
        ({"queries": 250, "nearest": 6}, 1),
        ({"queries": 250, "nearest": 3, "with_match": True}, 1),
        ({"queries": 250, "nearest": 6, "flipped": 0.2}, -1),
        ({"queries": 40, "nearest": 50}, -1),
        ({"queries": 5, "nearest": 6}, -1),
        ({"queries": 1, "nearest": 100}, -1),
    ],
    ids=["six nearest", "three and the match", "flipped", "2% positives", "30 rows", "one query"],
)
def test_near_misses_do_no_harm(native, catalogue, selection, least_gain, options):
    tuned = native.fit(*catalogue.labelled(**selection), label_range="binary", **options)
    by_search, by_score, unrelated = catalogue.figures(tuned) - catalogue.before
    assert by_search >= -1
    assert by_score >= least_gain
    assert unrelated <= 0.3


@pytest.mark.parametrize("name", ["deeppurple", "klue"])
def test_nor_do_they_to_the_papers_models(catalogue, name):
    parent = stsnn.load(name, "cpu")
    tuned = parent.fit(*catalogue.labelled(150, 3, with_match=True), label_range="binary")
    rows, queries = np.arange(250, 500), catalogue.queries[250:]
    offered = catalogue.nearest[rows, :12]
    pairs = np.column_stack([queries.repeat(12), catalogue.texts[offered].ravel()])
    unrelated = list(itertools.product(queries[:20], catalogue.unrelated[:20]))

    def figures(scorer):
        first = offered[range(250), scorer.predict(pairs).reshape(250, 12).argmax(axis=1)]
        return np.array([catalogue.is_right[rows, first].sum(), scorer.predict(unrelated).max()])

    right, highest = figures(tuned) - figures(parent)
    assert right >= 0
    assert highest <= 0.3


def test_yes_no_labels_fit_equivalence_and_suggest_thresholds(native, catalogue):
    pairs, labels = catalogue.labelled(500, 6)
    tuned = native.fit(pairs[:1500], labels[:1500], label_range="binary")
    before, after = tuned.fit_report.yes_no
    for name, predict in (("score", tuned.predict), ("equivalence", tuned.equivalence)):
        assert after[name].auc > before[name].auc
        assert f"{name} threshold {after[name].threshold:.4g}: precision" in str(tuned.fit_report)
        values = predict(pairs[1500:])
        suggested, best = (
            f1_score(labels[1500:], values >= threshold)
            for threshold in (
                after[name].threshold,
                measure_binary(values, labels[1500:]).threshold,
            )
        )
        assert suggested > best - 0.05
    old, new = (
        measure_binary(by.equivalence(pairs[1500:]), labels[1500:]) for by in (native, tuned)
    )
    assert new.auc > old.auc + 0.03


@each_method
def test_graded_labels_of_close_pairs_leave_unrelated_ones_low(native, data, options):
    rows = tab_separated(data / "sts2012/SMTnews.test.tsv")
    pairs, labels = [row[1:] for row in rows], np.array([row[0] for row in rows], float)
    unrelated = [(pairs[at][0], pairs[at - 199][1]) for at in range(len(pairs))]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        tuned = native.fit(pairs[::2], labels[::2], **options)
    before, after = (
        np.linalg.norm(by.predict(pairs[1::2]) - labels[1::2]) for by in (native, tuned)
    )
    assert after < 0.95 * before
    assert tuned.predict(unrelated).mean() < native.predict(unrelated).mean() + 0.3
    assert tuned.fit_report.after.rmse < tuned.fit_report.before.rmse


@each_method
@pytest.mark.parametrize("kind", ["shuffled", "reversed", "shuffled yes/no"])
def test_labels_that_teach_nothing_warn_and_change_little(default, labelled, kind, options):
    pairs, labels = labelled
    labels = 5 - labels if kind == "reversed" else np.random.default_rng(0).permutation(labels)
    labels = 5.0 * (labels > np.median(labels)) if "yes" in kind else labels
    with pytest.warns(UserWarning, match=r"no better than its parent.* before, .* after") as seen:
        tuned = default.fit(pairs, labels, **options)
    assert seen[0].filename == __file__
    assert tuned.fit_report.kept <= 0.1
    assert np.abs(tuned.predict(pairs) - default.predict(pairs)).max() < 0.4
    assert default.fit_report is None
