"""Data to learn from: generators, the book's benchmark, and readers of people's own files."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
