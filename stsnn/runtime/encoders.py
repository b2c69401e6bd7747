"""A user's sentence encoder, in one form. Only a model that is given by name imports torch."""

import collections
import os
import threading
import unicodedata
import warnings
import weakref
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from stsnn.errors import CheckpointError, DependencyError, InputError
from stsnn.runtime.engine import Floats

_BATCH = 256  # texts in one call of the user's `encode`
_RECENT = 2**16  # texts whose vectors are remembered, though no caller holds them
_LEAST_COSINE = 0.999  # of two fingerprints; half precision and other devices stay above it
_PLAIN = str.maketrans("\u2018\u2019\u00a0\u2007\u202f", "''   ")
# Saved folders hold the vectors of these texts, so they may never change.
_PROBES = (
    "A child is flying a red kite on the beach.",
    "How do I cancel order 4172 and get my money back?",
    "Der Zug nach Wien hat heute Verspätung.",
    "USB-C cable, 2 m",
)


class Encoder:
    """Made from a sentence-transformers name or folder, or any object with `encode(texts)`.

    A name is loaded when it is first needed. Threads may share an encoder.
    """

    def __init__(self, source: Any, device: str = "cpu") -> None:
        self.name: str | None = None  # a folder's is its absolute path
        self.device = device
        self._model: Any = None
        if isinstance(source, str | os.PathLike):
            if not os.fspath(source).strip():
                raise InputError("the encoder's name is empty")
            folder = Path(source).expanduser()
            is_path = not isinstance(source, str) or source[0] in "./~" or folder.is_dir()
            self.name = str(folder.resolve()) if is_path else str(source)
        elif callable(getattr(source, "encode", None)):
            self._model = source
        else:
            expected = "a sentence-transformers name, a folder or an object with encode(texts)"
            raise InputError(f"an encoder is {expected}, not {type(source).__name__}")
        self._lock = threading.RLock()
        self._known: weakref.WeakValueDictionary[str, Floats] = weakref.WeakValueDictionary()
        self._recent: collections.deque[Floats] = collections.deque(maxlen=_RECENT)
        self._fingerprint: Floats | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Encoder, (self.name or self._model, self.device)

    def __deepcopy__(self, memo: Any) -> "Encoder":
        return self

    def __str__(self) -> str:
        return repr(self.name) if self.name else f"of type {type(self._model).__name__}"

    def on(self, device: str) -> "Encoder":
        """This encoder on `device`. One that was given as an object is not moved."""
        return self if self.name is None or device == self.device else Encoder(self.name, device)

    def fingerprint(self) -> Floats:
        """(4, dimensions): the vectors of some fixed texts. Compare it with `matches`."""
        with self._lock:
            if self._fingerprint is None:
                self._fingerprint = self._vectors(_PROBES)
            return self._fingerprint

    def matches(self, fingerprint: Floats) -> bool:
        own = self.fingerprint()
        if own.shape != fingerprint.shape:
            return False
        return bool((np.square(own - fingerprint).sum(axis=1) <= 2 - 2 * _LEAST_COSINE).all())

    def encode(self, texts: Iterable[str]) -> Floats:
        """(texts, dimensions): unit vectors, and zeros for a blank text."""
        rows = self.hold(texts)
        return np.array(rows, np.float32).reshape(len(rows), self.fingerprint().shape[1])

    def hold(self, texts: Iterable[str], saved: Floats | None = None) -> list[Floats]:
        """Each text's vector. As long as the caller keeps one, that text is not encoded again.

        `saved` is what `encode` once gave for these texts, and is used instead of the model.
        """
        plain = [_plain(text) for text in texts]
        with self._lock:
            found = {text: self._known.get(text) for text in plain}
            missing = [text for text, vector in found.items() if vector is None]
            if saved is None:
                new = self._encoded(missing)
                self._recent.extend(new.values())
            else:
                rows = {text: row for row, text in enumerate(plain)}
                new = {text: saved[rows[text]] for text in missing}
            self._known.update(new)
            return [self._known[text] for text in plain]

    def _encoded(self, texts: list[str]) -> dict[str, Floats]:
        if not texts:
            return {}
        from tqdm import tqdm  # slow to import

        width = self.fingerprint().shape[1]
        found = {"": np.zeros(width, np.float32)} if "" in texts else {}
        texts = sorted(filter(None, texts), key=len, reverse=True)  # for little padding
        hidden = len(texts) <= _BATCH or None
        with tqdm(None, "encoding", len(texts), leave=False, unit=" texts", disable=hidden) as bar:
            for start in range(0, len(texts), _BATCH):
                batch = texts[start : start + _BATCH]
                self._warn_if_cut(batch)
                if (vectors := self._vectors(batch)).shape[1] != width:
                    sizes = f"{width} numbers, and then of {vectors.shape[1]}"
                    raise InputError(f"the encoder {self} gave vectors of {sizes}")
                found.update(zip(batch, map(np.copy, vectors), strict=True))
                bar.update(len(batch))
        return found

    def _vectors(self, texts: Sequence[str]) -> Floats:
        if self.name is None:
            given = self._model.encode(list(texts))
        else:
            self._model = _loaded(self.name, self.device) if self._model is None else self._model
            given = self._model.encode(list(texts), show_progress_bar=False)
        if hasattr(given, "detach"):
            given = given.detach().cpu().float().numpy()
        try:
            vectors = np.array(given, np.float64)
        except (TypeError, ValueError):
            vectors = np.empty(0)
        if vectors.ndim != 2 or len(vectors) != len(texts) or vectors.size == 0:
            found = f"{type(given).__name__} of shape {np.shape(vectors)} for {len(texts)} texts"
            raise InputError(f"the encoder {self} must give a dense vector a text, not {found}")
        for row in np.flatnonzero(~np.isfinite(vectors).all(axis=1))[:1]:
            raise InputError(f"the encoder {self} gave NaN or infinity for {texts[row][:60]!r}")
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        return np.asarray(vectors / lengths.clip(min=1e-30), np.float32)

    def _warn_if_cut(self, texts: list[str]) -> None:
        """For a model that states its limit as sentence-transformers does."""
        limit = getattr(self._model, "max_seq_length", None)
        tokenizer = getattr(self._model, "tokenizer", None)
        if not isinstance(limit, int) or not callable(tokenizer):
            return
        # A token has at least one byte, but for the few that the tokenizer adds.
        if long := [text for text in texts if len(text.encode()) > limit - 8]:
            read = tokenizer(long, truncation=True, max_length=limit + 1)["input_ids"]
            if max(map(len, read)) > limit:
                cause = f"the encoder {self} reads only the first {limit} tokens of a text"
                warnings.warn(f"{cause}, and some texts are longer", stacklevel=1)


def _plain(text: str) -> str:
    """The text without the typographic differences that must not change a score."""
    return unicodedata.normalize("NFC", text).translate(_PLAIN).strip()


def _loaded(name: str, device: str) -> Any:
    if Path(name).is_absolute() and not Path(name).is_dir():
        raise CheckpointError(f"cannot load the encoder {name!r}: there is no such folder")
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError as error:
        advice = "install the encoder extra"
        raise DependencyError(f"{name!r} needs sentence-transformers: {advice}") from error
    try:
        return SentenceTransformer(name, device=device, trust_remote_code=False)
    except Exception as error:  # the hub's client and each kind of model raise their own
        cause = " ".join(str(error).split())[:300]
        raise CheckpointError(f"cannot load the encoder {name!r}: {cause}") from error
