"""Word-level look-ups. `TABLE_TYPES` holds the names that a config may use."""

from stsnn.tables.affect import Affect
from stsnn.tables.base import Table
from stsnn.tables.contexts import Contexts
from stsnn.tables.contextual import ContextualVectors
from stsnn.tables.cues import Cues
from stsnn.tables.distributional import Distributional
from stsnn.tables.integer_vectors import IntegerVectors
from stsnn.tables.networks import WordCosts, WordNetworkWeights
from stsnn.tables.spellings import Spellings
from stsnn.tables.vectors import WordVectors
from stsnn.tables.word_pairs import WordPairs
from stsnn.tables.wordnet import WordNet

TABLE_TYPES: dict[str, type[Table]] = {
    "affect": Affect,
    "contexts": Contexts,
    "contextual_vectors": ContextualVectors,
    "cues": Cues,
    "distributional": Distributional,
    "integer_vectors": IntegerVectors,
    "spellings": Spellings,
    "word_costs": WordCosts,
    "word_network": WordNetworkWeights,
    "word_pairs": WordPairs,
    "word_vectors": WordVectors,
    "wordnet": WordNet,
}
