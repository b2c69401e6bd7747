"""Feature modules, a file a family. `FEATURE_TYPES` holds the names that a config may use."""

from stsnn.features.alignment import Alignment
from stsnn.features.base import Feature
from stsnn.features.centroids import Centroid
from stsnn.features.hit_rates import HardHitRates, SoftHitRates
from stsnn.features.lcs import CharacterLcs
from stsnn.features.overlap import Containment, SkipBigrams

FEATURE_TYPES: dict[str, type[Feature]] = {
    "alignment": Alignment,
    "centroid": Centroid,
    "character_lcs": CharacterLcs,
    "containment": Containment,
    "hard_hit_rates": HardHitRates,
    "skip_bigrams": SkipBigrams,
    "soft_hit_rates": SoftHitRates,
}
