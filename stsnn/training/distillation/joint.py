"""Training a head, and then the word vectors through it, on pools of labelled pairs."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from stsnn.heads.base import Head, HeadInput
from stsnn.model.similarity import SimilarityModel
from stsnn.runtime.pairs import Pairs
from stsnn.runtime.tensor_engine import pair_tensors, tensor_runner
from stsnn.tables import quantising
from stsnn.training.labelled import Labelled

Pools = Mapping[str, Labelled]  # by the names in the config; "teacher" is the main one
Rows = Mapping[str, Any]  # positions in each pool

_BLIND_ABOVE = 4.0  # a teacher that rates a pair with a contrast this high has missed it
_CHANCE = 0.23  # about the alignment of unrelated texts
_HEAD_SAMPLE = 40_000  # of each pool, for training the head alone


@dataclasses.dataclass(frozen=True)
class JointTraining:
    pairs: dict[str, int]  # in a step, from each pool
    loss_weights: dict[str, float]
    contrasts: list[str]  # the features that the teacher is nearly blind to
    # Of the teacher's ratings, the share that word alignment replaces. The sentence vectors were
    # fitted to the teacher on these very texts, so its ratings alone make the head over-trust them.
    alignment_share: float
    tables: list[str]  # those whose word vectors and weights train with the head
    head_steps: int
    steps: int
    head_rate: float  # learning rates, once the vectors train too
    vector_rate: float
    weight_rate: float
    network_rate: float
    head_pairs: dict[str, int]  # in place of `pairs`, while the head trains alone
    final_head_rate: float
    final_contrast_margin: float  # contrasts then score so much lower, with the tables held still
    final_loss_weights: dict[str, float] = dataclasses.field(default_factory=dict)
    # How much of each word vector's movement is kept. The rest is mostly what it learned by heart.
    kept_share: float = 1.0


def pool_features(
    model: SimilarityModel, pools: Pools, seed: int
) -> dict[str, tuple[Tensor, Tensor]]:
    """Features and labels of a sample of each pool."""
    generator = np.random.default_rng(seed)
    samples = {
        name: pool.take(generator.permutation(len(pool))[:_HEAD_SAMPLE])
        for name, pool in pools.items()
    }
    return {
        name: (
            torch.from_numpy(tensor_runner(model).features(pool.pairs)),
            torch.from_numpy(pool.labels),
        )
        for name, pool in samples.items()
    }


def train_head(
    head: Head,
    names: list[str],
    samples: Mapping[str, tuple[Tensor, Tensor]],
    settings: JointTraining,
    seed: int,
    rate: float = 0.02,
) -> None:
    def batch(rows: Rows) -> list[Tensor]:
        return [
            torch.cat([samples[name][part][at] for name, at in rows.items()]) for part in (0, 1)
        ]

    sizes = {name: len(labels) for name, (_, labels) in samples.items()}
    groups = [{"params": list(head.parameters()), "lr": rate}]
    settings = dataclasses.replace(settings, pairs=settings.pairs | settings.head_pairs)
    _descend(head, names, groups, settings.head_steps, batch, sizes, settings, seed)


def train_together(
    model: SimilarityModel, pools: Pools, settings: JointTraining, seed: int
) -> None:
    """Leaves the vectors quantised again."""

    def batch(rows: Rows) -> list[Tensor]:
        drawn = [pools[name].take(at) for name, at in rows.items()]
        texts = pair_tensors(Pairs.join([part.pairs for part in drawn]), model.device())
        labels = np.concatenate([part.labels for part in drawn])
        return [model.compare(*texts, batch_size=300).features, torch.from_numpy(labels)]

    tables = [model.tables[name] for name in settings.tables]
    starts = [functional.normalize(table.vectors.data) for table in tables]
    for table, start in zip(tables, starts, strict=True):
        table.vectors.data = start.clone()
    network = [part.requires_grad_() for part in model.trainable().get("word_network", [])]
    groups = [
        {"params": [t.vectors.requires_grad_() for t in tables], "lr": settings.vector_rate},
        {"params": [t.log_weights.requires_grad_() for t in tables], "lr": settings.weight_rate},
        {"params": network, "lr": settings.network_rate},
        {"params": list(model.head.parameters()), "lr": settings.head_rate},
    ]
    sizes = {name: len(pool) for name, pool in pools.items()}
    _descend(model.head, model.feature_names, groups, settings.steps, batch, sizes, settings, seed)
    model.tables.requires_grad_(False)
    for table, start in zip(tables, starts, strict=True):
        kept = start.lerp(functional.normalize(table.vectors.data), settings.kept_share)
        table.vectors.data = quantising.unpack(quantising.quantise(kept)[0])


def _descend(
    head: Head,
    names: list[str],
    groups: list[dict[str, Any]],
    steps: int,
    batch: Callable[[Rows], list[Tensor]],
    sizes: Mapping[str, int],
    settings: JointTraining,
    seed: int,
) -> None:
    counts = {name: count for name, count in settings.pairs.items() if count and sizes[name]}
    weights = torch.cat(
        [torch.full([n], settings.loss_weights[name] / n) for name, n in counts.items()]
    )
    is_teachers = torch.cat([torch.full([n], name == "teacher") for name, n in counts.items()])
    contrasts = [at for at, name in enumerate(names) if name in settings.contrasts]
    aligned = [at for at, name in enumerate(names) if ".alignment_" in name]
    optimizer = torch.optim.Adam(groups, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, [group["lr"] for group in groups], steps, pct_start=0.1, cycle_momentum=False
    )
    generator = np.random.default_rng(seed)
    for _ in tqdm(range(steps), desc="training", disable=None):
        features, labels = batch(
            {name: generator.integers(sizes[name], size=n) for name, n in counts.items()}
        )
        scores = head(HeadInput(features, torch.zeros_like(labels), torch.zeros_like(labels)))
        alignment = (features.detach()[:, aligned].mean(1) - _CHANCE) / (1 - _CHANCE)
        labels = labels.lerp(
            5 * alignment.clamp(0, 1), settings.alignment_share * is_teachers.float()
        )
        is_missed = is_teachers & (labels >= _BLIND_ABOVE) & (features[:, contrasts] > 0.3).any(1)
        ((scores - labels).square() * weights * ~is_missed).sum().backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
