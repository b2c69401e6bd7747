"""How well scores agree with gold scores."""
