"""Teaching a fast model to follow a sentence encoder: for users, and for building `default`."""
