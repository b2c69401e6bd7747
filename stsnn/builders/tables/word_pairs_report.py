"""How well a table's word similarities agree with people's."""

import math
from pathlib import Path

from stsnn.builders.assemble import Parts, unfitted
from stsnn.evaluation.metrics import Metrics, measure
from stsnn.files.reading import read_labelled
from stsnn.files.source import ReadOptions
from stsnn.model.config import Config
from stsnn.runtime.tensor_engine import tensor_runner
from stsnn.storage.table_file import table_type
from stsnn.tables.base import Table


def measure_word_pairs(table: Table, form: str, parts: Parts, path: Path) -> Metrics:
    """Over every pair of a file such as WordSim-353. A pair that the table lacks scores 0."""
    feature = {"type": "soft_hit_rates", "table": "words", "max_order": 1, "form": form}
    annotator = None if form == "surface" else {"type": "tensor"}
    config = Config(
        {"words": {"type": table_type(table)}}, [feature], {"type": "linear"}, annotator
    )
    model = unfitted(config, parts | {"table.words": (table, [])}).model
    pairs, labels, _ = read_labelled(path, ReadOptions(label_range=(-math.inf, math.inf)))
    return measure(tensor_runner(model).features(pairs)[:, 0].astype(float), labels)
