"""A sentence encoder's cosine, joined with a model's own score. See docs/encoders.md."""

import dataclasses
import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stsnn.errors import CheckpointError, InputError
from stsnn.runtime.encoders import Encoder
from stsnn.runtime.engine import Floats
from stsnn.storage.arrays import StoredCheckpoint
from stsnn.storage.fusion import StoredFusion
from stsnn.storage.manifest import SHIPPED, reading

FEATURE = "encoder.cosine"

_CALIBRATION = SHIPPED / "rules" / "encoder-calibration.tsv"
# The encoder's weight rises with its cosines' correlation with the ratings in that file.
_CORRELATIONS, _WEIGHTS = (0.2, 0.5, 0.85), (0.2, 0.5, 0.7)
_SETTINGS = {
    "discount": [0.28],  # of the encoder's score, where many words have no match
    "near": [3.0, 4.0],  # the encoder's scores over which a contrast comes to overrule it
}
# Parts of `fusion-1`: the features that it reads, of a model that has them
_CONTRASTS = "negation", "antonyms", "number_conflict", "swapped_roles", "signs"
_UNMATCHED = ("unmatched_more",)


class Opinion(NamedTuple):
    """The encoder's scores of some pairs, and how far they count. Each is (pairs,)."""

    scores: Floats  # from about 0 to 5
    may_raise: Floats  # from 0 to 1: less where the model has found a contrast
    is_heard: NDArray[np.bool_]  # not where a rule gives the score, as for identical texts

    def take(self, rows: Any) -> "Opinion":
        return Opinion._make(each[rows] for each in self)


class Fusion:
    def __init__(self, stored: StoredFusion, features: Sequence[str], highest: float) -> None:
        """`highest` is the model's limit on a score that no rule gives."""
        self._arrays, self._highest = stored.arrays, highest
        self.weights = stored.arrays["weights"]  # of the encoder's score, and against the model's
        kinds = [name.rpartition(".")[2] for name in features]
        self._contrasts, self._unmatched = (
            np.flatnonzero(np.isin(kinds, wanted)) for wanted in (_CONTRASTS, _UNMATCHED)
        )

    def centred(self, vectors: Floats) -> Floats:
        return _centred(vectors, self._arrays["centre"])

    def opinion(self, cosines: Floats, head_inputs: Floats) -> Opinion:
        """`cosines` are of `centred` vectors."""
        unrelated = self._arrays["unrelated"]
        scores = 5 * (cosines - unrelated) / (1 - unrelated)
        contrast, unmatched = (
            head_inputs[:, columns].max(axis=1, initial=0).clip(max=1)
            for columns in (self._contrasts, self._unmatched)
        )
        may_raise = 1 - contrast * np.interp(scores, self._arrays["near"], (0, 1))
        scores *= 1 - self._arrays["discount"] * unmatched
        return Opinion(scores, may_raise.astype(np.float32), head_inputs[:, -1] > 0)

    def scores(self, own: Floats, opinion: Opinion, weights: NDArray[Any] | None = None) -> Floats:
        more, less = self.weights if weights is None else weights
        change = more * opinion.scores - less * own
        fused = own + np.where(change > 0, change * opinion.may_raise, change)
        return np.where(opinion.is_heard, fused.clip(0, self._highest), own)

    def joined(self, own: Floats | None, centred: Floats) -> Floats:
        """Unit vectors for search. Their cosine is a weighted mean of the two kinds' cosines."""
        if own is None:
            return centred
        share = self._arrays["vector_share"]
        return _unit(np.hstack([own * np.sqrt(1 - share), centred * np.sqrt(share)]))


def with_encoder(stored: StoredCheckpoint, source: Any, device: str) -> StoredCheckpoint:
    """The model with this encoder, calibrated. It replaces any encoder that the model had."""
    encoder = _as_encoder(source, device)
    (_, *ratings), *rows = (x.split("\t") for x in _CALIBRATION.read_text("utf-8").splitlines())
    vectors = encoder.encode(text for row in rows for text in row)
    centre = vectors.mean(axis=0)
    vectors = _centred(vectors, centre).reshape(len(rows), 1 + len(ratings), -1)
    cosines = np.einsum("ad,bkd->abk", vectors[:, 0], vectors[:, 1:])  # each text, each partner
    is_own = np.eye(len(rows), dtype=bool)
    rated = np.column_stack([cosines[is_own], cosines[np.roll(is_own, len(rows) // 2, 1), 0]])
    labels = np.tile([*map(float, ratings), 0], len(rows))
    correlation = np.corrcoef(rated.ravel(), labels)[0, 1] if np.ptp(rated) > 1e-3 else 0
    if correlation < _CORRELATIONS[0]:
        cause = f"the encoder {encoder} does poorly on a few rated English pairs"
        logging.getLogger("stsnn").warning("%s, so it counts little until it is fitted", cause)
    weight = np.interp(correlation, _CORRELATIONS, _WEIGHTS)
    values = _SETTINGS | {
        "fingerprint": encoder.fingerprint(),
        "centre": centre,
        "unrelated": [min(cosines[~is_own].mean(), 0.5)],
        "weights": [weight, weight],
        "vector_share": [1.2 * weight],
        "ranker_shifts": [6 * weight, 0, 14 * weight],  # of the gate of the vectors' cosine
    }
    arrays = {name: np.array(value, np.float32) for name, value in values.items()}
    return dataclasses.replace(stored, fusion=StoredFusion(encoder.name, arrays, encoder))


def opened(stored: StoredCheckpoint, source: Any, device: str) -> StoredCheckpoint:
    """Ready to run: with `source`, or else with the encoder that it names, if it has one."""
    if (fusion := stored.fusion) is None:
        return stored if source is None else with_encoder(stored, source, device)
    if source is None and (source := fusion.encoder or fusion.name) is None:
        advice = "pass it again, as in encoder=... or --encoder FOLDER"
        raise CheckpointError(f"{stored.folder} was saved with an encoder object; {advice}")
    encoder = _as_encoder(source, device)
    with reading(stored.folder):
        fingerprint = fusion.arrays["fingerprint"]
    if not encoder.matches(fingerprint):
        saved = repr(fusion.name) if fusion.name else "an object"
        cause = f"the encoder {encoder} gives other vectors than the one it was saved with"
        raise CheckpointError(f"cannot open {stored.folder}: {cause}, {saved}")
    fusion = StoredFusion(encoder.name or fusion.name, fusion.arrays, encoder)
    return dataclasses.replace(stored, fusion=fusion)


def refuse_export(has_encoder: bool) -> None:
    if has_encoder:
        advice = "use distil to make a model that needs no encoder, and export that"
        raise InputError(f"a scorer with an encoder cannot be exported; {advice}")


def _as_encoder(source: Any, device: str) -> Encoder:
    return source.on(device) if isinstance(source, Encoder) else Encoder(source, device)


def _centred(vectors: Floats, centre: Floats) -> Floats:
    """Unit vectors without the mean of all texts, which spreads the cosines out. Zeros stay 0."""
    return _unit((vectors - centre) * vectors.any(axis=1, keepdims=True))


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-3))
