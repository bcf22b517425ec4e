"""Classical semi-supervised learning behind one scikit-learn interface.

The public names are listed in ``__init__.pyi`` and imported on first use, so that
``import ssl_classic`` and ``ssl-classic --help`` do not wait for scikit-learn.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
