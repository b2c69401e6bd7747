"""Files of pairs: TSV, CSV, JSON Lines and Parquet. See docs/scoring.md."""
