"""The text that tables are built from, less every dev and test sentence."""
