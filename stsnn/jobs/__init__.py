"""A file in, a file out."""
