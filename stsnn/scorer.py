"""The public `Scorer` class, and `load`."""

import contextlib
import os
import sys
import threading
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from stsnn.errors import InputError
from stsnn.explain.explanation import Explanation
from stsnn.records.matcher import Matcher
from stsnn.runtime.domains import Domain
from stsnn.runtime.engines import choose_runner, device_for, vector_runner
from stsnn.runtime.fused_engine import fused
from stsnn.runtime.fusion import opened, refuse_export, with_encoder
from stsnn.runtime.glossary import as_entries, with_glossary
from stsnn.runtime.native_engine import NativeEngine
from stsnn.runtime.pairs import as_pairs, as_texts
from stsnn.runtime.runner import Runner
from stsnn.search import rank as search
from stsnn.search.deduplicate import Deduplication, deduplicate
from stsnn.search.index import Index, detached_index
from stsnn.search.match import index_builder, match
from stsnn.storage.arrays import StoredCheckpoint, read_stored
from stsnn.storage.manifest import find_checkpoint

# What imports torch or SciPy is imported by the methods that need it.
if TYPE_CHECKING:
    import torch

    from stsnn.evaluation.labels import LabelRange
    from stsnn.model.similarity import SimilarityModel
    from stsnn.records.tables import Grouping
    from stsnn.storage.checkpoint import Checkpoint
    from stsnn.training.report import FitReport

_LOADING = threading.Lock()


class Scorer:
    """Scores how alike two English sentences are, from 0 to 5. Get one from `stsnn.load`.

    `pairs` is a sequence of rows of two strings, or a two-column array, DataFrame or Arrow table. A
    row with a missing text, or a text over 8,192 bytes, raises `RowError`. With `skip_errors=True`,
    it gets NaN instead. Several threads may share a scorer.
    """

    fit_report: "FitReport | None" = None  # on a scorer that `fit` returned

    def __init__(
        self, model: "Checkpoint | StoredCheckpoint", engine: str = "tensor", device: str = "cpu"
    ) -> None:
        """`device` is for a stored model; tensor modules stay where they are."""
        if isinstance(model, StoredCheckpoint):
            model = opened(model, None, device)
        else:
            device = str(model.model.device())
        self._model, self._wanted_engine = model, engine
        self._device = device
        self._runner = self._new_runner(engine)

    def __repr__(self) -> str:
        where = f"{self.engine} engine, on {self._runner.engine.device}"
        return f"<stsnn.Scorer: {len(self.feature_names)} features, {where}>"

    def __getstate__(self) -> tuple[dict[str, Any], str]:
        """Without the runner, as the process that takes it may lack the native engine."""
        state = {name: value for name, value in vars(self).items() if name != "_runner"}
        return state, self._wanted_engine if self.engine == "native" else "tensor"

    def __setstate__(self, state: tuple[dict[str, Any], str]) -> None:
        vars(self).update(state[0])
        self._runner = self._new_runner(state[1])

    @property
    def engine(self) -> str:
        """Which engine scores: "native" or "tensor"."""
        return self._runner.engine.name

    @property
    def module(self) -> "SimilarityModel":
        """The `nn.Module` that defines the model.

        Reading it switches this scorer to the tensor engine, so that changes to the module take
        effect.
        """
        if self.engine != "tensor":
            self._runner = self._new_runner("tensor")
        return self._checkpoint.model

    @property
    def _checkpoint(self) -> "Checkpoint":
        from stsnn.storage.checkpoint import checkpoint_of

        with _LOADING:
            if isinstance(self._model, StoredCheckpoint):
                self._model = checkpoint_of(self._model, self._device)
            return self._model

    def _stored(self) -> StoredCheckpoint:
        if isinstance(model := self._model, StoredCheckpoint):
            return model
        from stsnn.storage.checkpoint import stored_form

        return stored_form(model)

    def _new_runner(self, engine: str) -> Runner:
        runner = choose_runner(engine, self._device, self._stored, lambda: self._checkpoint)
        return fused(runner, self._model.fusion)

    @property
    def feature_names(self) -> list[str]:
        """The columns of `features`, in order."""
        return list(self._runner.engine.feature_names)

    @property
    def domains(self) -> list[str]:
        """The domains that have a head of their own; a linear model has none."""
        return list(self._runner.engine.domains)

    def score(self, a: str, b: str, domain: str | None = None) -> float:
        """The score of one pair."""
        if isinstance(engine := self._runner.engine, NativeEngine) and domain is None:
            with contextlib.suppress(TypeError, ValueError):  # `predict` says what is wrong
                return float(engine.model.score(a, b))
        return float(self.predict([(a, b)], domain=domain)[0])

    def predict(
        self,
        pairs: Any,
        batch_size: int | None = None,
        domain: Domain = None,
        *,
        skip_errors: bool = False,
    ) -> NDArray[np.float32]:
        """A score from 0 to 5 for each pair, in input order. `batch_size` only limits memory.

        `domain` is one of `domains`, or None for the general head. It may also be a sequence with
        one such value for each row.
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
        """For each pair, the probability from 0 to 1 that the two texts say the same thing.

        Unlike the score, it is low if there is even one real difference, however much else the
        texts share.
        """
        both = self._runner.scores_and_equivalence(as_pairs(pairs), batch_size, domain, skip_errors)
        return both[:, 1].copy()

    def features(
        self, pairs: Any, batch_size: int | None = None, *, skip_errors: bool = False
    ) -> NDArray[np.float32]:
        """The features from which the score is computed, as a (pairs, features) array."""
        return self._runner.features(as_pairs(pairs), batch_size, skip_errors)

    def explain(self, a: str, b: str, domain: str | None = None) -> Explanation:
        """Explain a score: aligned and unmatched words, differences, and each contribution."""
        from stsnn.explain.explain import explain

        return explain(self._checkpoint.model, a, b, domain, self._model.fusion)

    def similarity_matrix(
        self, left: Any, right: Any, *, domain: str | None = None
    ) -> NDArray[np.float32]:
        """The score of every text of `left` with every text of `right`: a (left, right) array."""
        return search.similarity_matrix(self._runner, left, right, domain)

    def rank(
        self, query: str, documents: Any, top_k: int | None = 10, *, domain: str | None = None
    ) -> list[dict[str, Any]]:
        """The `top_k` documents with the highest scores, or all of them if `top_k` is None.

        Each is a dict with `corpus_id`, `score` and `text`.
        """
        return search.rank(self._runner, query, documents, top_k, domain)

    def encode(self, texts: Any, *, skip_errors: bool = False) -> NDArray[np.float32]:
        """A unit vector for each text, for use in any vector store: (texts, dimensions).

        An empty text gets zeros. With `skip_errors`, a missing or over-long text gets a row of NaN.
        """
        column = as_texts(texts, "text", skip_errors)
        return vector_runner(self._runner).vectors(column, skip_errors)

    def index(
        self, texts: Any, ids: Any = None, *, domain: str | None = None, namespaces: Any = None
    ) -> Index:
        """Build an index of the texts, for repeated searches. Ids are distinct strings or integers.

        `namespaces` is one name for all the texts, or one for each. A search sees only the texts of
        its own namespace.
        """
        index = detached_index(self._stored(), self._runner, domain)
        index.add(texts, ids, namespaces=namespaces)
        return index

    def match(
        self,
        left: Any,
        right: Any,
        top_k: int = 1,
        min_score: float | None = None,
        one_to_one: bool = False,
        *,
        columns: Any = None,
        same: Any = None,
        min_probability: float | None = None,
        domain: str | None = None,
        skip_errors: bool = False,
    ) -> list[list[dict[str, Any]]]:
        """For each text of `left`, a list of its best hits among `right`, most relevant first.

        `min_score` and `min_probability` drop hits from the `top_k` most relevant ones. A less
        relevant hit never replaces one that was dropped. With `one_to_one`, each right text is used
        at most once, so a left text may get no hit. With `skip_errors`, a missing or over-long text
        on either side matches nothing.

        To compare several columns, pass DataFrames, Arrow tables or dicts of lists, and give
        `columns` as a list of (left name, right name). A hit's `text` and `score` are then those of
        the first pair of columns. `same` lists pairs of columns in which two rows must be equal to
        match. A blank cell counts neither for nor against a match, and with `skip_errors` an
        over-long cell counts as blank.
        """
        cuts: dict[str, Any] = {
            "top_k": top_k,
            "min_score": min_score,
            "min_probability": min_probability,
            "one_to_one": one_to_one,
        }
        if columns is None:
            if same is not None:
                raise InputError("same needs tables, and the columns to compare")
            build = index_builder(self._stored(), self._runner, domain)
            return match(build, left, right, skip_errors=skip_errors, **cuts)
        from stsnn.records.tables import match_tables

        return match_tables(self._matcher(domain), left, right, columns, same, skip_errors, **cuts)

    def group(self, rows: Any, columns: Any = None, min_probability: float = 0.5) -> "Grouping":
        """Group the rows that name the same thing, such as one company or product.

        `rows` is a sequence of texts, or a table whose `columns` are compared (by default, all of
        them). In the result, `groups` has a group number for each row, and `values` has each
        group's canonical row, made of the most common value of each column.
        """
        from stsnn.records.tables import group_table

        return group_table(self._matcher(None), rows, columns, min_probability)

    def _matcher(self, domain: str | None) -> Matcher:
        return Matcher(self._stored(), self._runner, domain)

    def deduplicate(
        self,
        texts: Any,
        threshold: float = 4.5,
        *,
        against: Any = None,
        min_equivalence: float | None = None,
        merge_contrasts: bool = False,
        domain: str | None = None,
        skip_errors: bool = False,
    ) -> Deduplication:
        """Remove each text that scores `threshold` or more with an earlier text that is kept.

        The two must also have an `equivalence` of `min_equivalence` or more, 0.5 by default. For a
        model without an equivalence head, the default requires only that they agree in numbers and
        negations. With `merge_contrasts`, the score alone decides.

        With `against`, only the duplicates of those texts are removed, and `removed` maps to
        positions in `against`.

        With `skip_errors`, a missing text is kept, and an over-long text is removed only if it is
        an exact copy of another.
        """
        return deduplicate(
            self._runner,
            texts,
            threshold,
            merge_contrasts,
            domain,
            min_equivalence=min_equivalence,
            against=against,
            skip_errors=skip_errors,
        )

    def with_glossary(self, glossary: Mapping[str, str | Sequence[str]]) -> "Scorer":
        """A new scorer that also knows these respellings, as in `{"po": "purchase order"}`.

        A value may also be a list of meanings. It replaces the meanings that the model had listed
        or guessed for that short form. An entry that the model cannot apply raises `InputError`.
        """
        stored = with_glossary(self._stored(), as_entries(glossary))
        return Scorer(stored, self._wanted_engine, str(self._runner.engine.device))

    def with_encoder(self, encoder: Any) -> "Scorer":
        """A new scorer that also uses a sentence encoder, in place of any that this one has.

        `encoder` is a sentence-transformers name or folder, which needs the `encoder` extra, or
        any object whose `encode(texts)` returns a vector for each text.
        """
        device = str(self._runner.engine.device)
        return Scorer(with_encoder(self._stored(), encoder, device), self._wanted_engine, device)

    def fit(
        self,
        pairs: Any,
        labels: Any,
        method: str = "ridge",
        domains: Domain = None,
        *,
        label_range: "LabelRange" = None,
        alpha: float | None = None,
        seed: int = 0,
        **options: Any,
    ) -> "Scorer":
        """A new scorer, fine-tuned on labelled pairs by the method "ridge" or "gradient".

        It still scores from 0 to 5, and stays near this one on pairs unlike the labelled ones. Its
        `fit_report` compares the two on held-out rows. If the fit is no better there, it is shrunk
        toward this model, with a warning.

        `label_range` is the labels' (lowest, highest), or "binary". `alpha` is the L2 penalty on
        changes to the head's weights, which ridge chooses by cross-validation unless it is given.
        `options` are for gradient descent: train, loss, epochs, patience, validation, batch_size,
        learning_rate, temperature, warm_start and resume.
        """
        from stsnn.training.fine_tune import fine_tune
        from stsnn.training.labelled import as_labelled

        labelled = as_labelled(self._checkpoint.model, pairs, labels, domains, label_range)
        checkpoint, report = fine_tune(self._checkpoint, labelled, method, alpha, seed, options)
        if not report.is_better:
            warnings.warn(report.warning(), stacklevel=2)
        tuned = Scorer(checkpoint, self._wanted_engine)
        tuned.fit_report = report
        return tuned

    def fit_groups(self, texts: Any, groups: Any, *, seed: int = 0) -> "Scorer":
        """A new scorer, fine-tuned so that the texts of one group match.

        `groups` has a string or an integer for each text. If the fit does worse on held-out texts,
        it warns, and keeps less of the fit or none.
        """
        from stsnn.training.fit_groups import fit_groups
        from stsnn.training.group_labels import as_grouped

        result = fit_groups(self._checkpoint, as_grouped(texts, groups), seed)
        if result.warning:
            warnings.warn(result.warning, stacklevel=2)
        return Scorer(result.tuned, self._wanted_engine, str(self._checkpoint.model.device()))

    def distil(self, texts: Any, teacher: Any, language: str = "en", *, seed: int = 0) -> "Scorer":
        """A new fast scorer that has learned from `teacher` on at least 200 unlabelled texts.

        `teacher` is a sentence-transformers name or folder, or an object whose `encode(texts)`
        returns vectors. The result does not need it. For English, this model is adapted to the
        texts' domain; for any other `language`, a new vocabulary is built from the texts.
        """
        from stsnn.runtime.encoders import Encoder
        from stsnn.training.distillation.distil import distil

        device = str(self._runner.engine.device)
        column = as_texts(texts, "text")
        each = (text.as_py() for text in column)
        result = distil(self._stored(), each, Encoder(teacher, device), language, seed)
        print(result.summary(), file=sys.stderr)
        return Scorer(result.student, self._wanted_engine, device)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write a self-contained folder that `stsnn.load` opens. It does not hold an encoder."""
        from stsnn.storage.checkpoint import save_checkpoint

        save_checkpoint(self._checkpoint, Path(folder).expanduser())

    def export(
        self,
        path: str | os.PathLike[str],
        domain: str | None = None,
        *,
        format: str = "torchscript",
    ) -> None:
        """Write the model as one file: "torchscript", or "native" for the C library."""
        refuse_export(self._model.fusion is not None)
        if format == "native":
            from stsnn.export import native

            native.export(self._stored(), Path(path).expanduser(), domain)
        elif format == "torchscript":
            from stsnn.export import torchscript  # the only code that touches torch.jit

            torchscript.export(self._checkpoint, Path(path).expanduser(), domain)
        else:
            raise InputError(f"the format is torchscript or native, not {format!r}")


def load(
    model: str | os.PathLike[str] = "default",
    device: "str | torch.device" = "auto",
    *,
    engine: str = "auto",
    encoder: Any = None,
) -> Scorer:
    """Open a shipped model by name, or a saved folder, on the device `auto`, `cpu` or `cuda`.

    The engine `auto` picks `native` on a CPU for `default` and the models made from it, and
    `tensor` otherwise. If the folder was saved with an encoder that has no name or has moved, pass
    that as `encoder`. For a model without an encoder, `encoder` acts as `with_encoder` does.
    """
    chosen = device_for(device, engine)
    folder = find_checkpoint(model if isinstance(model, str) else Path(model))
    return Scorer(opened(read_stored(folder), encoder, chosen), engine, chosen)
