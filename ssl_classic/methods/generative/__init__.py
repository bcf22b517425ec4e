"""Generative models: each class is a distribution of a known family."""
