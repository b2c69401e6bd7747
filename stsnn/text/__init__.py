"""UTF-8 bytes to words, in tensor operations: folding, splitting, hashing."""
