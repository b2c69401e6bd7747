"""Recognising respellings: a key for each word, and the rules by which two words share one."""
