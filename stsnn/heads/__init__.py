"""Heads turn features into a score. `HEAD_TYPES` holds the names that a config may use."""

from stsnn.heads.linear import LinearHead

HEAD_TYPES = {"linear": LinearHead}
