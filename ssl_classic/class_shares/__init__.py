"""The share q_k of each class among the unlabeled rows: its estimate, and how it is imposed."""
