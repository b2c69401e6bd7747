"""The sections of benchmark.py. Each maps the arguments to rows of figures, by name."""
