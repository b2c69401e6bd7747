"""Heads turn features into a score."""
