"""Checkpoints, table files and their migrations."""
