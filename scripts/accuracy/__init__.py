"""Measurements of accuracy. Run `python -m scripts.accuracy --help` in the repository's root."""
