"""Fitting heads to labels."""
