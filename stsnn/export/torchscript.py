"""Writing a model as one TorchScript file. See docs/embedding.md."""

import copy
import io
import json
import warnings
from pathlib import Path

import numpy as np
import torch

from stsnn.errors import CheckpointError, InputError
from stsnn.export.module import Exported
from stsnn.model.torch_state import plain_torch
from stsnn.runtime.chunks import MAX_TEXT_BYTES
from stsnn.runtime.domains import domain_position
from stsnn.runtime.pairs import as_pairs
from stsnn.runtime.tensor_engine import tensor_runner
from stsnn.storage.atomic import writing_to
from stsnn.storage.checkpoint import Checkpoint

_PROBES = [
    ("A man is singing.", "The guy doesn\u2019t sing loudly."),
    ("Two hundred dogs chased the old cat", "The young cat chased 201 dogs"),
    ("Zoë paid 5 € in Łódź 🙂", "東京 zorblat quindled"),
    ("Go", "go!"),
    ("", "???"),
    ("the quick brown fox jumps " * 12, "a lazy dog sleeps " * 15),
]


@plain_torch()
def export(checkpoint: Checkpoint, path: Path, domain: str | None) -> None:
    model = checkpoint.model
    if model.annotator is not None and not model.annotator.is_scriptable:
        raise InputError(
            "a scorer that uses stanza cannot be exported: stanza runs in Python, from its own "
            "model files; build it with annotator: {type: tensor}"
        )
    position = domain_position(model.domains, domain)
    frozen = copy.deepcopy(model).cpu().eval().requires_grad_(False)
    for table in frozen.tables.values():
        table.compact()
    exported = Exported(frozen, position)
    about = {
        "stsnn_version": exported.stsnn_version,
        "torch_version": exported.torch_version,
        "feature_names": exported.feature_names,
        "max_text_bytes": MAX_TEXT_BYTES,
        "domain": domain,
        "sources": checkpoint.sources,
    }

    content = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*torch.jit.*")  # deprecated, as the docs say
        torch.jit.save(torch.jit.script(exported), content, {"stsnn.json": json.dumps(about)})
        content.seek(0)
        scores = torch.jit.load(content)(*map(list, zip(*_PROBES, strict=True))).numpy()
    gap = np.abs(scores - tensor_runner(model).scores(as_pairs(_PROBES), None, domain)).max()
    if not gap <= (1e-4 if model.device().type == "cpu" else 1e-3):
        raise CheckpointError(f"{path} was not written: its scores would be off by {gap:.2g}")
    with writing_to(path) as file:
        file.write(content.getbuffer())
