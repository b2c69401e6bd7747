"""A model and a match rule, as joining and grouping use them."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from stsnn.runtime.domains import domain_position
from stsnn.runtime.engine import Floats, Rows
from stsnn.runtime.pairs import text_sizes
from stsnn.runtime.runner import Collection, Runner
from stsnn.search.index import Index
from stsnn.search.network import shipped_rule
from stsnn.search.probability import TextRule
from stsnn.storage.arrays import StoredCheckpoint


@dataclasses.dataclass(frozen=True)
class Matcher:
    model: StoredCheckpoint
    runner: Runner
    domain: str | None
    rule: Mapping[str, Any] = dataclasses.field(default_factory=shipped_rule)
    _held: list[object] = dataclasses.field(default_factory=list, init=False)  # for the whole job

    def index(self, texts: pa.LargeStringArray, namespaces: Any = None) -> Index:
        index = Index(self.model, self.runner, self.domain, rule=TextRule(self.rule["texts"]))
        index.add(texts, namespaces=namespaces)
        return index

    def scores(self, texts: pa.LargeStringArray, left: Rows, right: Rows) -> Floats:
        """Of the texts at these positions."""
        domain = domain_position(self.runner.engine.domains, self.domain)
        self._held.append(self.runner.hold([texts], left, right))
        return self.runner.compare(Collection(texts, text_sizes(texts)), left, right, domain)
