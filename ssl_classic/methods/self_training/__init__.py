"""Self-training: the confident predictions of a model are right."""
