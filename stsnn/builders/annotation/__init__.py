"""The tagger, lemmas and stems."""
