"""What `Scorer.fit` and `stsnn.lightning` both start from."""

ALPHA = 1.0
BATCH_SIZE = 32
LEARNING_RATE = 0.03
VALIDATION = 0.15
