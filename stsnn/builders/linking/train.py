"""Fitting the rule's networks by gradient descent."""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from stsnn.builders.linking.examples import Bools, PairExamples, TextExamples
from stsnn.records import rule as record_rule
from stsnn.records.context import group_context, join_context
from stsnn.records.evidence import IS_EVIDENCE
from stsnn.search import probability as text_rule
from stsnn.search.competition import Firsts
from stsnn.search.hits import turns_of
from stsnn.search.network import Layer
from stsnn.search.rivals import RIVALS, Features

Batch = TypeVar("Batch")
_OfKind = list[tuple[TextExamples, Features | None, Bools]]  # which queries of each task count

_HIDDEN = 32
_EPOCHS = 24
_LEARNING_RATE, _DECAY = 0.01, 0.05
_QUERIES_AT_ONCE = 256
_SAME_WEIGHTS = 1.0, 2.0  # in listings and in prose, where wordings of one answer must not compete
# Real questions are harder than the training ones, so the target for a right hit is below 1,
# unless its score is near 5. For listings, and for prose
_SMOOTHING, _SURE_SCORE = (0.0, 0.08), 4.85 / 5
_LINK_WEIGHT = 2.0  # of a true link: clustering counts the pairs that were not compared as 0
_BY_RANK = 1 / torch.arange(1, RIVALS + 1)  # most users see the first hit alone
# The shares of queries without a partner, and with one, that a part of a task keeps
_KEPT = [(1, 1), (1, 1), (0.6, 1), (0.3, 1), (0.05, 1), (1, 0.5), (1, 0.1)]


def fit_texts(tasks: Sequence[TextExamples], seed: int) -> dict[str, Any]:
    torch.manual_seed(seed)
    listings: _OfKind = [(t, t.evidence.as_listings, t.evidence.is_prose < 1) for t in tasks]
    prose: _OfKind = [(t, t.evidence.as_prose, t.evidence.is_prose > 0.5) for t in tasks]
    fitted = []
    for kind, *settings in zip((listings, prose), _SAME_WEIGHTS, _SMOOTHING, strict=True):
        parts = (
            [x[is_of_kind] for x in (task.evidence.is_hit, *own, task.is_match, task.is_same)]
            for task, own, is_of_kind in kind
            if own
        )
        whole = [torch.from_numpy(np.concatenate(part)) for part in zip(*parts, strict=True)]
        fitted.append(_fit_hits(whole, *settings))
    choice, sameness = zip(*fitted, strict=True)
    rule = {"type": text_rule.RULE_TYPE, "choice": list(choice), "sameness": list(sameness)}
    searching = text_rule.TextRule(rule | {"competition": []})
    return rule | {"competition": _fit_competition(tasks, searching, np.random.default_rng(seed))}


def _fit_competition(
    tasks: Sequence[TextExamples], rule: text_rule.TextRule, generator: np.random.Generator
) -> list[Layer]:
    """On each task, and on parts of it in which more or fewer of the queries have a partner."""
    parts = []
    for task in tasks:
        each, answered = rule.probabilities(task.evidence)
        whole = Firsts(task.first_rows, task.first_relevance, each[:, 0], answered)
        for shares in _KEPT:
            is_kept = generator.random(len(each)) < np.array(shares)[task.has_partner * 1]
            if (job := Firsts._make(part[is_kept] for part in whole)).trust() > 0:
                trust = np.full_like(job.answered, job.trust())
                parts.append((job.features(), trust, *job[2:], task.is_match[is_kept, 0]))
    columns = [torch.from_numpy(np.concatenate(part)) for part in zip(*parts, strict=True)]
    network = _network(columns[0].shape[1], _HIDDEN // 2, 1)

    def loss(batch: list[Tensor]) -> Tensor:
        features, trust, before, answered, is_match = batch
        odds = (trust * network(features)[:, 0]).clamp(-10, 10).exp()
        after = before * odds / (odds * answered + 1 - answered)
        return functional.binary_cross_entropy(after.clamp(1e-6, 1 - 1e-6), is_match.float())

    runs = torch.randperm(len(columns[0])).split(2 * _QUERIES_AT_ONCE)
    _fit(network, [[x[run] for x in columns] for run in runs], loss, _EPOCHS // 6)
    return _layers(network)


def _fit_hits(
    whole: list[Tensor], same_weight: float, smoothing: float
) -> tuple[list[Layer], list[Layer]]:
    runs = torch.randperm(len(whole[0])).split(_QUERIES_AT_ONCE)
    choice = _network(whole[1].shape[-1], 2 * _HIDDEN, 1)
    sameness = _network(whole[2].shape[-1], _HIDDEN // 2, 1)
    is_self = torch.eye(RIVALS, dtype=torch.bool)

    def loss(batch: list[Tensor]) -> Tensor:
        is_hit, of_hits, of_rivals, is_match, is_same = batch
        chosen = _choices(choice(of_hits)[..., 0], is_hit)[:, 1:].exp()
        same = sameness(of_rivals)[..., 0]
        found = torch.einsum("qij,qj->qi", same.sigmoid().masked_fill(is_self, 1), chosen)
        targets = is_match * (1 - smoothing * (of_hits[..., 0] < _SURE_SCORE))
        errors = functional.binary_cross_entropy(
            found.clamp(1e-6, 1 - 1e-6), targets, reduction="none"
        )
        # Sameness is asked only of a hit and the true match.
        counts = is_hit[:, :, None] & is_match[:, None] & ~is_self
        others = functional.binary_cross_entropy_with_logits(
            same, is_same.float(), reduction="none", pos_weight=torch.tensor(same_weight)
        )
        others = (others * counts).sum(dim=(1, 2)) / counts.sum(dim=(1, 2)).clamp(min=1)
        return ((errors * is_hit * _BY_RANK).sum(dim=1) + others / 2).mean()

    _fit(nn.ModuleList([choice, sameness]), [[x[run] for x in whole] for run in runs], loss)
    return _layers(choice), _layers(sameness)


def fit_records(
    joins: Sequence[PairExamples], groupings: Sequence[PairExamples], seed: int
) -> dict[str, Any]:
    torch.manual_seed(seed)
    firsts = [task for task in groupings if task.clusters and task.clusters.variants.max() == 1]
    pair = _fit_pairs([*joins, *firsts], _each_pair_loss, _EPOCHS // 3)
    first_guess = record_rule.PairNetwork(pair)

    def in_context(task: PairExamples) -> PairExamples:
        known = task.pairs, task.evidence, first_guess(task.evidence)
        if task.clusters is None:
            return task._replace(evidence=join_context(*known).added_to(task.evidence))
        return task._replace(evidence=group_context(*known, task.clusters).added_to(task.evidence))

    link_loss = functools.partial(_each_pair_loss, match_weight=torch.tensor(_LINK_WEIGHT))
    return {
        "type": record_rule.RULE_TYPE,
        "pair": pair,
        "join": _fit_pairs(list(map(in_context, joins)), _choice_loss, _EPOCHS),
        "group": _fit_pairs(list(map(in_context, groupings)), link_loss, _EPOCHS // 2),
    }


class _Batch(NamedTuple):
    """The pairs of some left rows, from tables of any width."""

    of_cells: Tensor  # (cells, features)
    owners: Tensor  # (cells,): the cell's pair
    of_rows: Tensor  # (pairs, features)
    is_match: Tensor  # (pairs,)
    places: tuple[Tensor, Tensor]  # each (pairs,): the left row, and the pair's turn among its own


def _fit_pairs(
    tasks: Sequence[PairExamples], loss: Callable[[Tensor, _Batch], Tensor], epochs: int
) -> dict[str, list[Layer]]:
    batches = _batches(tasks)
    cells = _network(batches[0].of_cells.shape[1], _HIDDEN, _HIDDEN // 3)
    rows = _network(_HIDDEN // 3 + batches[0].of_rows.shape[1], _HIDDEN, 1)

    def batch_loss(batch: _Batch) -> Tensor:
        each = cells(batch.of_cells)
        total = each.new_zeros(len(batch.of_rows), each.shape[1]).index_add(0, batch.owners, each)
        return loss(rows(torch.cat([total, batch.of_rows], dim=1))[:, 0], batch)

    _fit(nn.ModuleList([cells, rows]), batches, batch_loss, epochs)
    return {"cells": _layers(cells), "rows": _layers(rows)}


def _batches(tasks: Sequence[PairExamples]) -> list[_Batch]:
    of_cells, owners, lefts, first = [], [], [], 0
    for number, task in enumerate(tasks):
        is_evidence = task.evidence.of_cells[..., IS_EVIDENCE] > 0
        of_cells.append(task.evidence.of_cells[is_evidence])
        owners.append(is_evidence.nonzero()[0] + first)
        lefts.append(number << 32 | task.pairs.left)
        first += len(task.is_match)
    cells, owner = np.concatenate(of_cells), np.concatenate(owners)
    of_rows = np.concatenate([task.evidence.of_rows for task in tasks])
    is_match = np.concatenate([task.is_match for task in tasks])
    left = np.unique(np.concatenate(lefts), return_inverse=True)[1]
    batch_of = (torch.randperm(left[-1] + 1).numpy() % (1 + left[-1] // _QUERIES_AT_ONCE))[left]
    batches, batch_of_cell = [], batch_of[owner]
    for number in range(batch_of.max() + 1):
        pairs, own = np.flatnonzero(batch_of == number), np.flatnonzero(batch_of_cell == number)
        asking = np.unique(left[pairs], return_inverse=True)[1]
        parts = cells[own], pairs.searchsorted(owner[own]), of_rows[pairs], is_match[pairs]
        places = torch.from_numpy(asking), torch.from_numpy(turns_of(asking))
        batches.append(_Batch._make([*map(torch.from_numpy, parts), places]))
    return batches


def _each_pair_loss(logits: Tensor, batch: _Batch, match_weight: Tensor | None = None) -> Tensor:
    return functional.binary_cross_entropy_with_logits(
        logits, batch.is_match.float(), pos_weight=match_weight
    )


def _choice_loss(logits: Tensor, batch: _Batch) -> Tensor:
    """Of choosing any true match, or "no match" where there is none."""
    shape = [int(axis.max()) + 1 for axis in batch.places]
    grid, is_hit, is_match = (
        torch.zeros(shape, dtype=values.dtype).index_put(batch.places, values)
        for values in (logits, torch.ones_like(batch.is_match), batch.is_match)
    )
    is_right = torch.cat([~is_match.any(dim=1, keepdim=True), is_match], dim=1)
    return -_choices(grid, is_hit).masked_fill(~is_right, -1e4).logsumexp(dim=1).mean()


def _choices(logits: Tensor, is_hit: Tensor) -> Tensor:
    """(queries, 1 + candidates): logarithms of probabilities, with "no match" first."""
    return functional.pad(logits.masked_fill(~is_hit, -1e4), (1, 0)).log_softmax(dim=1)


def _fit(
    model: nn.Module,
    batches: Sequence[Batch],
    loss: Callable[[Batch], Tensor],
    epochs: int = _EPOCHS,
) -> None:
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=_DECAY, fused=True)
    steps = epochs * len(batches)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _LEARNING_RATE, steps, pct_start=0.1)
    for _ in range(epochs):
        for at in torch.randperm(len(batches)).tolist():
            optimizer.zero_grad()
            torch.autograd.backward(loss(batches[at]))
            optimizer.step()
            schedule.step()


def _network(*widths: int) -> nn.Sequential:
    layers = [part for pair in itertools.pairwise(widths) for part in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


def _layers(network: nn.Sequential) -> list[Layer]:
    linear = [layer for layer in network if isinstance(layer, nn.Linear)]
    matrices = (torch.cat([layer.weight.T, layer.bias[None]]) for layer in linear)
    return [matrix.detach().double().round(decimals=3).tolist() for matrix in matrices]
