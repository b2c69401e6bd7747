import itertools
import random

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import stsnn
from stsnn.records import clusters
from stsnn.records.context import Pairs
from stsnn.records.group import canonical_rows, group

SITES = {
    "name": [
        "Acme Tools Ltd",
        "Zenith Bakery",
        "ACME TOOLS",
        None,
        "Acme Tools Ltd",
        "Zenith Bakry",
    ],
    "street": ["12 Mill Lane", "4 High St", "12 Mill Ln", "", None, "4 High Street"],
    "id": [1, 2, 3, 4, 5, 6],
}


@pytest.mark.both_engines
@pytest.mark.parametrize("kind", [dict, pd.DataFrame, pa.table])
def test_variants_are_grouped_under_their_commonest_values(default, kind):
    found = default.group(kind(SITES), ["name", "street"])
    assert found.groups.tolist() == [0, 1, 0, 2, 0, 1]
    assert found.values[:2] == [
        {"name": "Acme Tools Ltd", "street": "12 Mill Lane", "id": 5},
        {"name": "Zenith Bakery", "street": "4 High Street", "id": 6},
    ]


def test_a_list_of_texts(native):
    found = native.group(["Acme Tools Ltd", "", "Nova Dental", "Acme Tools Ltd.", None])
    assert found.groups.tolist() == [0, 1, 2, 0, 3]
    assert found.values == ["Acme Tools Ltd.", "", "Nova Dental", ""]
    assert (native.group([]).groups.tolist(), native.group({"a": []}).values) == ([], [])


def test_min_probability_runs_from_copies_alone_to_all_that_meet(native):
    texts = ["Acme Tools", "acme  tools", "Acme Tools Limited", "Nova Dental"]
    assert native.group(texts, min_probability=1).groups.tolist() == [0, 0, 1, 2]
    assert native.group(texts, min_probability=0).groups.tolist() == [0, 0, 0, 0]


def variants(name, generator, count):
    cuts = (generator.randrange(len(name)) for _ in range(count))
    return [name[:at] + name[at + 1 :] for at in cuts]


@pytest.mark.parametrize("seed", range(3))
def test_large_groups_stay_whole_and_apart_in_any_order(native, seed):
    generator = random.Random(seed)
    names = "Northfield Precision Engineering Company", "Kestrel Marine Insurance Brokers"
    texts = [text for name in names for text in variants(name, generator, 60)]
    texts.append("Northfield Precision Kestrel Marine Insurance")
    groups = native.group(texts).groups
    assert groups[:120].tolist() == [0] * 60 + [1] * 60
    order = np.random.default_rng(seed).permutation(len(texts))
    shuffled = native.group([texts[at] for at in order]).groups
    assert (
        np.equal.outer(shuffled, shuffled) == np.equal.outer(groups, groups)[order][:, order]
    ).all()


def cliques(*sizes):
    ends = itertools.pairwise(np.cumsum([0, *sizes]))
    return [pair for run in ends for pair in itertools.combinations(range(*run), 2)]


def test_one_link_does_not_join_two_clusters():
    pairs = Pairs(*np.array([*cliques(5, 5), (4, 5)]).T)
    labels = clusters.average_linkage(pairs, np.full(21, 0.9, np.float32), 11, 0.5)
    assert np.unique(labels, return_counts=True)[1].tolist() == [5, 5, 1]
    assert labels[0] == labels[4] != labels[5]


def test_a_component_that_is_too_large_loses_its_weakest_links(monkeypatch):
    monkeypatch.setattr(clusters, "_LARGEST", 6)
    pairs, links = Pairs(*np.array([*cliques(5, 5), (4, 5)]).T), np.float32([0.9] * 20 + [0.6])
    assert clusters._parts(pairs, links, 10, 0.5).tolist() == [0] * 5 + [1] * 5


def test_the_canonical_value_is_the_commonest_and_then_the_most_complete():
    cells = ["", "", "a", "Acme Ltd", "Acme", "Acme", "Nova", "Nova Dental", None]
    groups = np.array([0, 0, 0, 1, 1, 1, 2, 2, 3])
    assert canonical_rows(groups, pa.array(cells, pa.large_string())).tolist() == [2, 4, 7, 8]


def test_progress_sums_to_the_rows(native):
    steps = []
    group(native._matcher(None), [pa.array(SITES["name"], pa.large_string())], 0.5, steps.append)
    assert sum(steps) == 6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((SITES, ["nam"]), "the table has no column 'nam'"),
        ((SITES, []), "at least one column"),
        ((SITES, None, 2), "min_probability must be from 0 to 1"),
        ((SITES, None, None), "min_probability must be from 0 to 1"),
        ((["a"], ["name"]), "the table must be a DataFrame"),
        ((["a", "x" * 9000],), "row 1: the text has 9,000 bytes"),
    ],
)
def test_bad_arguments(native, arguments, message):
    with pytest.raises(stsnn.InputError, match=message):
        native.group(*arguments)
