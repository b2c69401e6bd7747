"""Seeing through spelling: a key for each word, and the rules by which two texts share keys."""
