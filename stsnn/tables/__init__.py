"""Word-level look-ups. `TABLE_TYPES` holds the names that a config may use."""

from stsnn.tables.vectors import WordVectors

TABLE_TYPES = {"word_vectors": WordVectors}
