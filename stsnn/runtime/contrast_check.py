"""The model that tells whether two texts differ in a number or a negation."""

from stsnn.model.config import Config
from stsnn.model.similarity import SimilarityModel
from stsnn.model.torch_state import plain_torch
from stsnn.storage.manifest import SHIPPED
from stsnn.storage.table_file import load_table

# For models without cues of their own. Results depend on this file, so it never changes.
FIXED_CUES = SHIPPED / "rules" / "cues-english-1.table"

_CONFIG = Config(
    tables={"cues": {"type": "cues"}},
    features=[
        {"type": "negation", "table": "cues", "affixes": True},
        {"type": "numbers", "table": "cues"},
    ],
    head={"type": "linear"},
    keep=["cues.negation", "cues.number_conflict", "cues.number_added"],
)


@plain_torch()
def contrast_check(model: SimilarityModel) -> SimilarityModel:
    """Reads text as `model` does. Each of its features is 1 for a contrast, and otherwise 0."""
    own = [table for _, table in sorted(model.tables.items()) if "cues" in table.provides]
    cues = own[0] if own else load_table(FIXED_CUES)[0]
    parts = {"folding": model.tokenizer, "table.cues": cues}
    return SimilarityModel(_CONFIG, parts).to(model.device())
