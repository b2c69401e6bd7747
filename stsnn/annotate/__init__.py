"""Words to tags, lemmas and stems: the tensor tagger, or stanza."""
