"""Ranking and deduplicating many texts."""
