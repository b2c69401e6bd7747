"""Pairs in memory and in files, and checkpoints."""
