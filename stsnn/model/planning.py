"""Sorting pairs into batches of like size, with one wait for a GPU."""

from typing import NamedTuple

import torch
from torch import Tensor

from stsnn.model.analysis import Extents


class Plan(NamedTuple):
    """One batch."""

    rows: Tensor  # its pairs
    widths: list[int]  # no left text, and no right text, has more words


class _SizeClass(NamedTuple):
    """Pairs whose costs are within 9% of each other."""

    pairs: int
    cost: int  # of the costliest pair, in cells
    left: int  # the most words of a left text
    right: int


def plan_batches(extents: Extents, left: Tensor, right: Tensor, max_pairs: int) -> list[Plan]:
    """Given each pair's texts; the longest come first. `max_pairs` 0 is no limit.

    A batch is sized by the cells of its matrices, so a long pair never pads many short ones.
    """
    order, classes = _size_classes(extents, left, right)
    budget = 1 << 26 if left.is_cuda else 1 << 20
    plans: list[Plan] = []
    done, count, room, needed, widths = 0, 0, 0, 0, [0, 0]  # all but the first: of the open batch
    for pairs, cost, left_words, right_words in classes:
        remaining = pairs
        while remaining > 0:
            taken = min(remaining, room - count)
            wider = [max(widths[0], left_words), max(widths[1], right_words)]
            used = needed + taken * left_words * right_words
            if taken > 0 and not _is_wasteful(used, (count + taken) * wider[0] * wider[1]):
                count, remaining, needed, widths = count + taken, remaining - taken, used, wider
                continue
            if count > 0:
                plans.append(Plan(order[done : done + count], widths))
            done, count, needed, widths = done + count, 0, 0, [0, 0]
            room = max(1, budget // cost)
            room = min(room, max_pairs) if max_pairs > 0 else room
    if count > 0:
        plans.append(Plan(order[done:], widths))
    return plans


def in_groups(plans: list[Plan]) -> list[list[Plan]]:
    """The batches that are laid out together, and so share waits and many small operations."""
    groups: list[list[Plan]] = []
    room = 0  # in cells, each of which holds a few bytes until its batch is done
    for plan in plans:
        cells = plan.rows.size(0) * (plan.widths[0] + 4) * (plan.widths[1] + 4)
        if cells <= room:
            groups[-1].append(plan)
        else:
            groups.append([plan])
            room = 1 << 28 if plan.rows.is_cuda else 3 << 20
        room -= cells
    return groups


def _is_wasteful(used: int, padded: int) -> bool:
    """A small batch never is: padding it costs less than starting another."""
    return padded > 1 << 17 and 4 * used < 3 * padded


def _size_classes(extents: Extents, left: Tensor, right: Tensor) -> tuple[Tensor, list[_SizeClass]]:
    """The pairs in falling order of cost, and their classes in that order."""
    ours, theirs = extents.word_lengths[left].long(), extents.word_lengths[right].long()
    words, sizes = torch.maximum(ours, theirs), extents.character_lengths
    characters = torch.maximum(sizes[left], sizes[right]).long()
    # The LCS keeps an int64 for each character and limb. The constant stands for per-pair vectors.
    costs = words * words + characters * characters // 31 + 200
    places = (costs.float().log2() * 8).long().clamp_(max=255)
    counts = costs.new_zeros([1, 256]).index_add_(1, places, torch.ones_like(costs).unsqueeze(0))
    highest = costs.new_zeros([3, 256]).scatter_reduce_(
        1, places.expand(3, -1), torch.stack([costs, ours, theirs]), "amax"
    )
    order = ((places << 48) + costs).argsort(stable=True, descending=True)  # by class first
    table: list[list[int]] = torch.cat([counts, highest]).t().flip(0).tolist()
    classes = [_SizeClass(row[0], row[1], row[2], row[3]) for row in table]
    return order, classes
