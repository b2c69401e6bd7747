"""The shipped match rule, from its tasks to its weights."""

import dataclasses
from collections.abc import Collection
from pathlib import Path
from typing import Any

from stsnn.builders.corpora.folder import CorpusFolder
from stsnn.builders.linking import examples, tasks, train
from stsnn.builders.linking.made_up import MADE_UP
from stsnn.records.matcher import Matcher
from stsnn.runtime.engines import vector_runner
from stsnn.runtime.pairs import as_texts

_TABLES = [
    ("records/names (Li et al. 2021)", "MIT; from DBpedia, CC BY-SA"),
    ("records/join/papers and electronics (Köpcke et al. 2010)", "CC BY 4.0"),
    ("records/join/people (Christen 2008)", "ANU open source licence"),
    ("records/group/preschools (DataMade)", "MIT"),
]

SHIPPED_SEED = 3  # of the shipped rule's weights


class Recipe:
    """Computes every task's features once, for any number of fits. The tasks never vary."""

    def __init__(self, matcher: Matcher, data: Path, corpus: CorpusFolder) -> None:
        made, encoder = tasks.Tasks(data, corpus, 0), vector_runner(matcher.runner)
        joins = made.text_joins(lambda texts: encoder.vectors(as_texts(texts, "text")))
        self._texts = [examples.text_examples(matcher, join) for join in joins]
        self._joins = [examples.join_examples(matcher, join) for join in made.joins()]
        tables = list(made.groupings())
        self._groupings = [examples.group_examples(matcher, *each) for each in tables]
        # A draft makes the clusters of later rounds. It sees no table that a figure is given for.
        rows, groups = (
            [t for t in own if t.source == MADE_UP] for own in (self._joins, self._groupings)
        )
        draft = dataclasses.replace(matcher, rule={"records": train.fit_records(rows, groups, 0)})
        for each in tables:
            self._groupings += examples.later_group_examples(draft, *each)
        self._sources = [{"name": name, "terms": terms} for name, terms in _TABLES]
        self._credits = [corpus.credit(name) for name in tasks.CORPUS_FILES]

    def fit(self, seed: int, left_out: Collection[str] = ()) -> dict[str, Any]:
        """`seed` is for the weights. The tasks from the sources `left_out` are not used."""
        texts = [task for task in self._texts if task.source not in left_out]
        joins, groupings = (
            [task for task in own if task.source not in left_out]
            for own in (self._joins, self._groupings)
        )
        return {
            "texts": train.fit_texts(texts, seed),
            "records": train.fit_records(joins, groupings, seed),
            "sources": [*self._sources, *self._credits],
        }
