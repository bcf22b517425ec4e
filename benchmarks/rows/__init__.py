"""The target rows, a module for each family of methods; each lists its own in ``ROWS``."""
