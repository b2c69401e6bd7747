"""Writing a model as one file for the C library. See docs/embedding.md."""

import json
from pathlib import Path

import numpy as np

from stsnn.runtime.domains import domain_position
from stsnn.runtime.engines import native_engine
from stsnn.runtime.extension import extension
from stsnn.storage.arrays import StoredCheckpoint
from stsnn.storage.atomic import writing_to
from stsnn.version import VERSION


def export(stored: StoredCheckpoint, path: Path, domain: str | None) -> None:
    engine = native_engine(stored, is_required=True)
    assert engine is not None
    domain_position(engine.domains, domain)
    about = json.dumps({"stsnn_version": VERSION, "sources": stored.manifest["sources"]})
    content = extension().model_file(
        engine.arrays | {"about": np.frombuffer(about.encode(), np.uint8)}
    )
    with writing_to(path) as file:
        file.write(content)
