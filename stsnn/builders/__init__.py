"""Offline work: corpora and teachers in, tables and checkpoints out. Needs the `build` extra."""
