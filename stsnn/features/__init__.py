"""Feature modules, a file a family. `FEATURE_TYPES` holds the names that a config may use."""

from stsnn.features.affect import AffectSimilarity
from stsnn.features.alignment import Alignment
from stsnn.features.base import Feature
from stsnn.features.centroids import Centroid, CentroidAngle, CentroidZScore
from stsnn.features.hit_rates import HardHitRates, SoftHitRates
from stsnn.features.lcs import CharacterLcs
from stsnn.features.numbers import Numbers
from stsnn.features.overlap import Containment, SkipBigrams, SoftContainment
from stsnn.features.polarity import Antonyms, Negation
from stsnn.features.profile import Lengths, MatchProfile
from stsnn.features.signs import Signs
from stsnn.features.substring import CharacterSubstring
from stsnn.features.word_lcs import WordLcs
from stsnn.features.word_network import WordNetwork
from stsnn.features.word_order import WordOrder

FEATURE_TYPES: dict[str, type[Feature]] = {
    "affect": AffectSimilarity,
    "alignment": Alignment,
    "antonyms": Antonyms,
    "centroid": Centroid,
    "centroid_angle": CentroidAngle,
    "centroid_z_score": CentroidZScore,
    "character_lcs": CharacterLcs,
    "character_substring": CharacterSubstring,
    "containment": Containment,
    "hard_hit_rates": HardHitRates,
    "lengths": Lengths,
    "match_profile": MatchProfile,
    "negation": Negation,
    "numbers": Numbers,
    "signs": Signs,
    "skip_bigrams": SkipBigrams,
    "soft_containment": SoftContainment,
    "soft_hit_rates": SoftHitRates,
    "word_lcs": WordLcs,
    "word_network": WordNetwork,
    "word_order": WordOrder,
}
