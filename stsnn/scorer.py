"""The object that users hold."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from stsnn.explain.explain import explain
from stsnn.explain.explanation import Explanation
from stsnn.model.device import choose_device
from stsnn.model.similarity import SimilarityModel
from stsnn.model.torch_state import plain_torch
from stsnn.runtime.domains import Domain
from stsnn.runtime.pairs import as_pairs
from stsnn.runtime.tensor_engine import tensor_runner
from stsnn.search import rank as search
from stsnn.search.deduplicate import Deduplication, deduplicate
from stsnn.storage.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from stsnn.storage.manifest import find_checkpoint
from stsnn.training.fine_tune import fine_tune
from stsnn.training.labelled import LabelRange, as_labelled


class Scorer:
    """Scores how alike two English sentences are, from 0 to 5. Get one from `stsnn.load`.

    `pairs` is a sequence of two-string rows, or a two-column array, DataFrame or Arrow table. A row
    with a missing text, or a text over 8,192 bytes, raises `RowError`; with `skip_errors=True` it
    gets NaN. Threads may share a scorer.
    """

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint = checkpoint
        self._runner = tensor_runner(checkpoint.model)

    def __repr__(self) -> str:
        return f"<stsnn.Scorer: {len(self.feature_names)} features, on {self.module.device()}>"

    @property
    def module(self) -> SimilarityModel:
        """The `nn.Module` that does the scoring."""
        return self._checkpoint.model

    @property
    def feature_names(self) -> list[str]:
        """The columns of `features`, in order."""
        return list(self.module.feature_names)

    @property
    def domains(self) -> list[str]:
        """The domains that have a head of their own; a linear model has none."""
        return list(self.module.domains)

    def score(self, a: str, b: str, domain: str | None = None) -> float:
        """The score of one pair."""
        return float(self.predict([(a, b)], domain=domain)[0])

    def predict(
        self,
        pairs: Any,
        batch_size: int | None = None,
        domain: Domain = None,
        *,
        skip_errors: bool = False,
    ) -> NDArray[np.float32]:
        """A score for each pair, in input order. `batch_size` only limits memory.

        `domain` is one of `domains`, or None for the fallback head, or one of those for each row.
        """
        return self._runner.scores(as_pairs(pairs), batch_size, domain, skip_errors)

    def equivalence(
        self,
        pairs: Any,
        batch_size: int | None = None,
        domain: Domain = None,
        *,
        skip_errors: bool = False,
    ) -> NDArray[np.float32]:
        """For each pair, from 0 to 1: how likely the two texts say the same thing.

        Unlike a score, it asks whether any one difference is unexplained, however much is shared.
        """
        both = self._runner.scores_and_equivalence(as_pairs(pairs), batch_size, domain, skip_errors)
        return both[:, 1].copy()

    def features(
        self, pairs: Any, batch_size: int | None = None, *, skip_errors: bool = False
    ) -> NDArray[np.float32]:
        """What the head sees: (pairs, features)."""
        return self._runner.features(as_pairs(pairs), batch_size, skip_errors)

    def explain(self, a: str, b: str, domain: str | None = None) -> Explanation:
        """Aligned and unmatched words, contrasts, differences, and each part of the score."""
        return explain(self.module, a, b, domain)

    def similarity_matrix(
        self, left: Any, right: Any, *, domain: str | None = None
    ) -> NDArray[np.float32]:
        """The score of each of the texts `left` with each of `right`: (left, right)."""
        return search.similarity_matrix(self._runner, left, right, domain)

    def rank(
        self, query: str, documents: Any, top_k: int | None = 10, *, domain: str | None = None
    ) -> list[dict[str, Any]]:
        """The `top_k` closest documents, or all for None: `corpus_id`, `score` and `text`."""
        return search.rank(self._runner, query, documents, top_k, domain)

    def deduplicate(
        self,
        texts: Any,
        threshold: float = 4.5,
        *,
        min_equivalence: float | None = None,
        merge_contrasts: bool = False,
        domain: str | None = None,
    ) -> Deduplication:
        """Remove each text that scores `threshold` or more with an earlier one that is kept.

        The two must also have an `equivalence` of `min_equivalence` or more, 0.5 by default. For a
        model without an equivalence head, the default is only that they agree in numbers and
        negations. `merge_contrasts` leaves all to the score.
        """
        return deduplicate(
            self._runner, texts, threshold, merge_contrasts, domain, min_equivalence=min_equivalence
        )

    def fit(
        self,
        pairs: Any,
        labels: Any,
        method: str = "ridge",
        domains: Domain = None,
        *,
        label_range: LabelRange = None,
        alpha: float | None = None,
        seed: int = 0,
        **options: Any,
    ) -> "Scorer":
        """A new scorer, fine-tuned by "ridge" or "gradient". It too scores from 0 to 5.

        `label_range` is the labels' (lowest, highest), or "binary". `alpha` holds the head's
        weights near their current values; ridge cross-validates it unless it is given. `options`
        are for gradient descent: train, loss, epochs, patience, validation, batch_size,
        learning_rate, temperature, warm_start and resume.
        """
        labelled = as_labelled(self.module, pairs, labels, domains, label_range)
        return Scorer(fine_tune(self._checkpoint, labelled, method, alpha, seed, options))

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write a folder that `stsnn.load` opens, and that is whole by itself."""
        save_checkpoint(self._checkpoint, Path(folder).expanduser())

    def export(self, path: str | os.PathLike[str], domain: str | None = None) -> None:
        """Write one TorchScript file that takes texts and returns this scorer's scores."""
        from stsnn.export.torchscript import export  # the only code that touches torch.jit

        export(self._checkpoint, Path(path).expanduser(), domain)


@plain_torch()
def load(model: str | os.PathLike[str] = "default", device: str | torch.device = "auto") -> Scorer:
    """Open a shipped model by name, or a saved folder, on `auto`, `cpu` or `cuda`."""
    chosen = choose_device(device)
    checkpoint = load_checkpoint(find_checkpoint(model if isinstance(model, str) else Path(model)))
    checkpoint.model.to(chosen)
    return Scorer(checkpoint)
