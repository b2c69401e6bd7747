"""The shipped match rule's floors. It was trained on some of these tables, so they are only guards.

`python -m scripts.accuracy joins --corpus FOLDER` measures each table with itself left out.
"""

import numpy as np
import pytest

from scripts.accuracy import joins
from scripts.accuracy.data import Data
from stsnn.builders.linking.tables import name_lists, read_join, read_table


@pytest.fixture
def records(data):
    if not (data / "records").exists():
        pytest.skip("needs records/, which scripts/fetch_data.py does not fetch")
    return data


@pytest.mark.parametrize(("kind", "floor"), [("join", 93), ("names", 71)])
def test_joins_and_their_surest_hits(native, records, kind, floor):
    names = joins.ALL_JOINS if kind == "join" else name_lists(records)
    jobs = [joins.joined(native._matcher(None), read_join(records, name)) for name in names]
    assert np.mean([job.f1() for job in jobs]) >= floor
    assert np.concatenate([job.is_right[job.probability >= 0.9] for job in jobs]).mean() >= 0.95


@pytest.mark.parametrize(("name", "floor"), [("companies", 80), ("preschools", 91)])
def test_groups(native, records, name, floor):
    assert joins.grouped(native._matcher(None), read_table(records, f"group/{name}"))[0] >= floor


def test_questions_that_may_have_no_answer_before_and_after_a_fit(native, data):
    if not (data / "matching").exists():
        pytest.skip("needs matching/, which scripts/fetch_data.py does not fetch")
    shop = Data(data).search("curekart", with_unanswered=True)
    before = joins.aucs(native, shop)[0]
    assert 87 <= before <= joins.aucs(native.fit_groups(shop.texts, shop.keys), shop)[0]
