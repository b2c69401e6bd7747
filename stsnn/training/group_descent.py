"""Moving word vectors and weights, so that the centroids of a group's texts come together."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from stsnn.runtime.engine import Floats, Rows
from stsnn.tables.base import Entries
from stsnn.tables.pooling import sentence_vectors
from stsnn.training.group_batches import BATCH_SIZE, batches_in_a_pass, group_batches
from stsnn.training.group_labels import Split
from stsnn.training.group_words import Bags, Moves, Start, movable_ids

_TEMPERATURE = 0.12
_DROPOUT = 0.15
_RATE = 0.04
_NEW_WORD_RATE = 0.08  # such a word starts from its letters alone
_PENALTY = 1.0  # on a word's squared shift
_ANCHOR = 10.0  # on the squared rise of a text's cosines with those of other groups

_MOST_PASSES, _MOST_STEPS = 40, 1000
_PATIENCE = 2  # checks
_LEAST_GAIN = 0.003  # of the held-out loss, from one check to a later one
_CHECKED_SCALES = (0.0, 2.0, 4.0, 8.0, 16.0, 32.0)  # inverse temperatures


def contrastive_loss(logits: Tensor, is_same: Tensor) -> Tensor:
    """(texts,): the mean of -log softmax over a text's matches, or 0 (Khosla et al. 2020)."""
    return -(logits.log_softmax(1) * is_same).sum(1) / is_same.sum(1).clamp(min=1)


class _Mover:
    """One table's moves, by Adagrad with a step size for each word."""

    def __init__(self, bags: Bags, start: Start, frequencies: Tensor, shifts_vectors: bool) -> None:
        self.bags, self.start, self.ids = bags, start, movable_ids(start, frequencies)
        # The words that stay share a last slot, whose rate is 0.
        self.slots = torch.full_like(start.rows, len(self.ids))
        self.slots[self.ids] = torch.arange(len(self.ids), device=self.ids.device)
        self.shifts = start.vectors.new_zeros(len(self.ids) + 1, start.vectors.size(1) + 1)
        self.squares = start.vectors.new_zeros(len(self.ids) + 1, 2)  # of vector and weight
        self.rates = start.vectors.new_zeros(len(self.ids) + 1, 2)
        self.rates[:-1] = _RATE
        self.rates[:-1, 0].masked_fill_(start.rows[self.ids] < 0, _NEW_WORD_RATE)
        self.rates[:, 0] *= shifts_vectors

    def moves(self) -> Moves:
        return Moves(self.ids, self.shifts[:-1].clone())

    def centroids(self, rows: Rows) -> Tensor:
        parts = []
        for some in np.split(rows, range(BATCH_SIZE, len(rows), BATCH_SIZE)):
            ids, offsets = self.bags.of(some)
            used, places = ids.unique(return_inverse=True)
            words = self._words(used, self.shifts[self.slots[used]])
            parts.append(_centroids(words, places, offsets))
        return torch.cat(parts)

    def step(self, ids: Tensor, offsets: Tensor, is_kept: Tensor, groups: Tensor) -> None:
        used, places = ids.unique(return_inverse=True)
        slots = self.slots[used]
        shifts = self.shifts[slots].requires_grad_()
        words = self._words(used, shifts)
        whole = _centroids(words, places, offsets)
        partial = _centroids(words, places, offsets, is_kept)
        is_other = groups.unsqueeze(1) != groups  # (texts, texts)
        logits = (partial / _TEMPERATURE @ whole.t()).fill_diagonal_(-1e4)
        loss = contrastive_loss(logits, (~is_other).fill_diagonal_(False)).sum()

        # That loss is blind to a rise of all cosines, which would raise unrelated texts' scores.
        before = _centroids(self._words(used, torch.zeros_like(shifts)), places, offsets)
        rise = (_mean_cosines(whole, groups) - _mean_cosines(before, groups)).relu()
        loss = loss + _ANCHOR * rise.square().sum()
        penalties = _PENALTY * (self.start.rows[used] >= 0).to(shifts.dtype)
        (gradient,) = torch.autograd.grad(loss + penalties @ shifts.square().sum(1), shifts)

        squares = gradient.square()
        self.squares[slots] += torch.stack([squares[:, :-1].sum(1), squares[:, -1]], 1)
        sizes = self.rates[slots] / (1 + self.squares[slots].sqrt())
        gradient[:, :-1] *= sizes[:, :1]
        gradient[:, -1] *= sizes[:, 1]
        self.shifts[slots] -= gradient

    def _words(self, used: Tensor, shifts: Tensor) -> Entries:
        weights = self.start.weights[used] * shifts[:, -1].exp()
        vectors = functional.normalize(self.start.vectors[used] + shifts[:, :-1])
        window = [classes[used] for classes in self.start.window[:1]] + self.start.window[1:]
        return Entries(self.start.rows[used], vectors, weights, [], window)


def _centroids(
    words: Entries, places: Tensor, offsets: Tensor, is_kept: Tensor | None = None
) -> Tensor:
    # A dropped word keeps a trace, so that a text that loses all is whole again.
    scales = None if is_kept is None else is_kept.to(words.weights.dtype) + 1e-3
    return functional.normalize(sentence_vectors(words, places, offsets, scales))


def _mean_cosines(centroids: Tensor, groups: Tensor) -> Tensor:
    """(texts,): with the texts of other groups."""
    _, places, sizes = groups.unique(return_inverse=True, return_counts=True)
    sums = centroids.new_zeros(len(sizes), centroids.size(1)).index_add(0, places, centroids)
    others = centroids.sum(0) - sums.index_select(0, places)
    counts: Tensor = len(groups) - sizes[places]
    return (centroids * others).sum(1) / counts.clamp(min=1)


class Descent:
    """The moves of several tables, from the texts at `rows`. The first table serves search.

    Without `shifts_vectors`, words change only in weight.
    """

    def __init__(
        self,
        bags: Bags,
        starts: Sequence[Start],
        groups: Rows,
        rows: Rows,
        seed: int,
        shifts_vectors: bool,
    ) -> None:
        frequencies = bags.frequencies(rows)
        self._bags, self._groups = bags, torch.from_numpy(groups).to(bags.ids.device)
        self._movers = [_Mover(bags, start, frequencies, shifts_vectors) for start in starts]
        self._generator = np.random.default_rng(seed)
        self._batches: Iterator[Rows] = group_batches(
            rows, groups, self._centres(groups, rows), self._generator
        )

    def run(self, steps: int) -> list[Moves]:
        for _ in _progress(steps, "fitting on all texts"):
            self._step()
        return self._moves()

    def run_until_best(self, parts: Split) -> tuple[int, list[Moves]]:
        """How many steps did best on the held-out texts, which may be 0, and their moves."""
        a_pass = batches_in_a_pass(len(parts.train))
        between = min(5 * a_pass, _MOST_STEPS // 10)
        least, best = self._held_out_loss(parts), (0, self._moves())
        for step in _progress(min(_MOST_PASSES * a_pass, _MOST_STEPS), "finding when to stop"):
            self._step()
            if step % between == 0:
                if (loss := self._held_out_loss(parts)) < least * (1 - _LEAST_GAIN):
                    least, best = loss, (step, self._moves())
                elif step - best[0] >= _PATIENCE * between:
                    break
        return best

    def _moves(self) -> list[Moves]:
        return [mover.moves() for mover in self._movers]

    def _step(self) -> None:
        rows = next(self._batches)
        ids, offsets = self._bags.of(rows)
        is_kept = torch.from_numpy(self._generator.random(len(ids)) >= _DROPOUT).to(ids.device)
        for mover in self._movers:
            mover.step(ids, offsets, is_kept, self._groups[rows])

    def _centres(self, groups: Rows, rows: Rows) -> Floats:
        centroids = self._movers[0].centroids(rows).cpu()
        sums = centroids.new_zeros(groups.max() + 1, centroids.size(1))
        sums.index_add_(0, torch.from_numpy(groups[rows]), centroids)
        return functional.normalize(sums).numpy()

    def _held_out_loss(self, parts: Split) -> float:
        """At the best of several temperatures, so that blurring all texts alike is no gain."""
        asked, searched = map(self._movers[0].centroids, (parts.held_out, parts.searched))
        cosines = asked @ searched.t()
        is_same = self._groups[parts.held_out].unsqueeze(1) == self._groups[parts.searched]
        matched = (cosines * is_same).sum(1) / is_same.sum(1)
        losses = (
            float(((scale * cosines).logsumexp(1) - scale * matched).mean())
            for scale in _CHECKED_SCALES
        )
        return min(losses)


def _progress(steps: int, task: str) -> "tqdm[int]":
    return tqdm(range(1, steps + 1), desc=task, unit=" steps", disable=None, leave=False)
