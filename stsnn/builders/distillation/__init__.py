"""Training a model like `default` from a teacher's vectors."""
