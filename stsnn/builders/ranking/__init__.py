"""Training the ranker that orders the hits of an index."""
