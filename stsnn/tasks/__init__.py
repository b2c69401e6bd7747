"""What users do with a model: score pairs and files, evaluate."""
