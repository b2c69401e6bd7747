"""The warning that a command's input is prose whose words the model mostly does not know."""

import logging
import re
import unicodedata

import pyarrow as pa

from stsnn.storage.arrays import StoredCheckpoint
from stsnn.text.scripts import UNSPACED

log = logging.getLogger(__name__)

_SAMPLE = 200  # texts, from the start of a column
_LEAST_WORDS = 15
_WORD = re.compile(rf"{UNSPACED}|[^\W\d_]+")

_watched: list[StoredCheckpoint] = []  # the running command's model, until some prose is read


def watch(model: StoredCheckpoint) -> None:
    """The readers then check their texts against this model. An encoder may know any words."""
    is_judged = model.fusion is None and "spellings" in model.parts.get("table.vectors", {})
    _watched[:] = [model] * is_judged


def check(texts: pa.LargeStringArray) -> None:
    """Names, codes and listings have unknown words too, but few in lower case or many digits."""
    if not _watched:
        return
    sample = [text[:300] for text in texts[:_SAMPLE].to_pylist() if text]
    words = _WORD.findall(unicodedata.normalize("NFC", joined := " ".join(sample)))
    is_prose = (
        len(words) >= max(_LEAST_WORDS, 4 * len(sample))
        and sum(word == word.lower() for word in words) >= 0.4 * len(words)
        and sum(map(str.isdigit, joined)) < 0.05 * len(joined)
    )
    if not is_prose:
        return
    parts = unicodedata.normalize("NFD", " ".join(set(words)).casefold())
    distinct = set("".join(part for part in parts if not unicodedata.combining(part)).split())
    known = _watched.pop().parts["table.vectors"]["spellings"].tobytes().decode().split("\n")
    if (share := len(distinct.difference(known)) / len(distinct)) > 0.5:
        log.warning(
            "warning: the model does not know %.0f%% of the input's words, so its scores may be "
            "poor; `stsnn distil` makes a model of your own language or domain",
            100 * share,
        )
