"""Compare methods on the same label draws, and report whether the unlabeled rows helped."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
