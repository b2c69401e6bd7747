"""Joining and grouping rows of several columns, by the probability that two are one thing."""
