"""Fitting the ranker's weights, by a softmax over each query's candidates."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from stsnn.builders.ranking.tasks import Task
from stsnn.runtime.pairs import as_texts
from stsnn.runtime.runner import Runner
from stsnn.search.index import Index
from stsnn.search.ranker import RANKER_TYPE, Ranker
from stsnn.storage.arrays import StoredCheckpoint

FUNCTION_WORDS = (
    "a about am an and any are as at be been but by can cant could did do does dont for from had "
    "has have he her his how i if im in is it its me my no not of on or our please she should so "
    "that the their there they this to was we were what whats when where which who why will with "
    "would you your"
)

_CANDIDATES = 48
_DECAY = 1e-4


class Lists(NamedTuple):
    evidence: Tensor  # (queries, candidates, evidence)
    padding: Tensor  # (queries, candidates): 0, or -inf past a query's last candidate
    is_match: Tensor  # (queries, candidates)
    gate_inputs: Tensor  # (queries, 3)


def candidate_lists(model: StoredCheckpoint, runner: Runner, task: Task) -> Lists:
    """For the queries that have a match among their candidates."""
    index = Index(model, runner, ranker=Ranker(_settings([])))
    index.add(task.texts)
    found = index._searcher().candidates(
        as_texts(task.queries, "query"), min(_CANDIDATES, len(index))
    )
    assert found is not None
    shares, own = found.described.shares, found.compared.evidence
    places = np.arange(len(own)) - found.queries.searchsorted(found.queries)
    fits = places < _CANDIDATES  # a query's respellings come on top of its candidates
    found = found._replace(queries=found.queries[fits], rows=found.rows[fits])
    cells, own = (found.queries, places[fits]), own[fits]
    evidence = np.zeros((len(shares), _CANDIDATES, own.shape[1]), np.float32)
    padding = np.full(evidence.shape[:2], -np.inf, np.float32)
    is_match = np.zeros(padding.shape, bool)
    evidence[cells], padding[cells] = own, 0
    wanted = np.array(task.query_keys)[found.described.places[found.queries]]
    is_match[cells] = np.array(task.keys)[found.rows] == wanted
    mean_share = np.full_like(shares, index._contents.statistics.mean_share())
    parts = evidence, padding, is_match, np.stack([np.ones_like(shares), shares, mean_share], 1)
    return Lists(*(torch.from_numpy(part[is_match.any(axis=1)]) for part in parts))


def logits_of(lists: Lists, gate: Tensor) -> Tensor:
    weights = functional.softplus(lists.gate_inputs @ gate)  # (queries, evidence)
    return torch.einsum("qce,qe->qc", lists.evidence, weights) + lists.padding


def fit_ranker(tasks: Sequence[Lists]) -> dict[str, Any]:
    lists = Lists(*map(torch.cat, zip(*tasks, strict=True)))
    gate = torch.zeros(3, lists.evidence.shape[2], requires_grad=True)
    optimizer = torch.optim.LBFGS([gate], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        logits = logits_of(lists, gate)
        matches = logits.masked_fill(~lists.is_match, -torch.inf)
        value = (logits.logsumexp(1) - matches.logsumexp(1)).mean() + _DECAY * gate.square().sum()
        torch.autograd.backward(value)
        return value

    optimizer.step(loss)
    return _settings(gate.detach().double().round(decimals=3).tolist())


def _settings(gate: list[list[float]]) -> dict[str, Any]:
    return {"type": RANKER_TYPE, "function_words": FUNCTION_WORDS, "gate": gate}
