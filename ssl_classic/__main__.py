"""``python -m ssl_classic``: the same as the command ``ssl-classic``."""

import sys

from .cli import main

if __name__ == "__main__":
    sys.exit(main())
