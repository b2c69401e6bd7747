"""The papers' experiments, rerun with the shipped tables."""
