"""Training the rule that gives a match its probability."""
