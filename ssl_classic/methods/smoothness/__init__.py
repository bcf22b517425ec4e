"""Smoothness: rows joined by a path of similar rows share a class."""
