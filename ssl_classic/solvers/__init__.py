"""Numerical workhorses: arrays in, a named result out."""
