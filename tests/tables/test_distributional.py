import math

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy import sparse

from stsnn.builders.tables.counting import Counts
from stsnn.builders.tables.distributional import weighted_counts
from stsnn.errors import ConfigError
from stsnn.runtime.pairs import as_pairs
from stsnn.runtime.references import refer_within_file, store_references
from stsnn.tables.distributional import Distributional
from stsnn.text.lexicon import index_words
from stsnn.text.strings import as_words
from tests.helpers import make_model, make_parts, random_pairs, shipped_tensors, tensors
from tests.reference import tables as oracles
from tests.reference.features import centroid_z_score
from tests.reference.text import words


@pytest.mark.parametrize("name", ["window", "dm"])
def test_interpolated_ranks_are_close_to_the_true_ranks(name):
    table = Distributional(**shipped_tensors("klue", f"table.{name}"))
    spelled, vectors = table.vocabulary.words(), torch.nn.functional.normalize(table.vectors)
    generator = torch.Generator().manual_seed(0)
    rows = torch.randint(len(spelled), [500], generator=generator)
    ranks = (len(spelled) ** torch.rand(500, generator=generator)).long().clamp(min=2)
    partners = (vectors[rows] @ vectors.T).argsort(descending=True)[torch.arange(500), ranks - 1]

    lexicon, ids = index_words(as_words([spelled[row] for row in torch.cat([rows, partners])]))
    forward = table.distances(table(lexicon), ids[None, :500], ids[None, 500:])[1].flatten()
    assert (forward - ranks.log()).abs().mean() < 0.05


@pytest.mark.parametrize("weighting", ["log-likelihood", "ppmi"])
def test_weightings_are_sparse_and_cover_content_words_only(weighting):
    together = np.array([[0, 9, 1, 4], [9, 2, 3, 1], [1, 3, 0, 7], [4, 1, 7, 0]])
    counts = Counts(["the", "dog/n", "bark/v", "loud/a"], sparse.csr_array(together))

    def score(row, column):
        observed = together[row, column]
        expected = together[row].sum() * together[column].sum() / together.sum()
        if observed <= expected:
            return 0
        pmi = math.log(observed / expected)
        return pmi if weighting == "ppmi" else math.sqrt(2 * (observed * pmi - observed + expected))

    targets, matrix = weighted_counts(counts, weighting, targets=2, contexts=3)
    assert targets == ["dog/n", "bark/v"]
    assert_allclose(matrix.toarray(), [[score(r, c) for c in (1, 2, 3)] for r in (1, 2)], atol=1e-6)


def test_within_a_file_each_text_is_compared_with_the_other_side():
    model, pairs = (
        make_model([{"type": "centroid_z_score", "table": "distributional"}]),
        random_pairs(20),
    )
    refer_within_file(model, as_pairs(pairs))
    left, right = ([words(pair[side]) for pair in pairs] for side in (0, 1))
    table = oracles.Distributional(model.tables["distributional"])
    expected = [
        centroid_z_score(*pair, table, [right, left]) for pair in zip(left, right, strict=True)
    ]
    assert_allclose(model.compare(*tensors(pairs)).features, expected, atol=1e-4)


@pytest.mark.parametrize("options", [{}, {"limit": None}], ids=["absent", "none"])
def test_z_scores_stop_at_20_unless_the_limit_is_lifted(options):
    model = make_model([{"type": "centroid_z_score", "table": "distributional"} | options])
    store_references(model, as_pairs([("dog", "dog")]))  # no spread, so z-scores are huge
    pairs, table = random_pairs(20), oracles.Distributional(model.tables["distributional"])
    expected = [
        centroid_z_score(words(left), words(right), table, [[["dog"]]] * 2, **options)
        for left, right in pairs
    ]
    found = model.compare(*tensors(pairs)).features
    assert_allclose(found, expected, atol=1e-3)
    assert (found.abs().max() > 20) == bool(options)


@pytest.mark.parametrize("limit", [0, -1, float("nan"), "none"])
def test_a_limit_that_is_not_positive_is_refused(limit):
    with pytest.raises(ConfigError, match="centroid_z_score"):
        make_model([{"type": "centroid_z_score", "table": "distributional", "limit": limit}])


@pytest.mark.parametrize(
    ("measure", "known"),
    [("similarity", 1), ("strict", 1), ("composite", 0.8), ("strict_composite", 0.8)],
)
def test_only_the_composites_leave_a_known_word_against_itself_to_the_regression(measure, known):
    parts = make_parts()
    parts["table.distributional"].composite.copy_(torch.tensor([0, 0, 0, 0, 0, 0.8]))
    features = [
        {"type": "alignment", "table": "distributional", "measure": measure},
        {"type": "soft_hit_rates", "table": "distributional", "measure": measure, "max_order": 1},
    ]
    pairs = [("dog", "dog"), ("zorblat", "zorblat"), ("zorblat", "quindled")]
    found = make_model(features, parts=parts).compare(*tensors(pairs)).features
    assert_allclose(found, [[known, known, 1], [1, 1, 1], [0, 0, 0]], atol=1e-6)
