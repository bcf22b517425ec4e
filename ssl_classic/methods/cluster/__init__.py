"""The cluster assumption: rows of one cluster share a class."""
