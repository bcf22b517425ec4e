"""Keep the functions that the manual shows identical to the package's.

A page asks for one with a comment line ``<!-- source: ssl_classic.some.module.function -->``
followed by a fenced Python block. ``python docs/show_sources.py [PAGE ...]`` refills the blocks,
and a test fails when one is stale.
"""

import inspect
import pkgutil
import re
import sys
import textwrap
from pathlib import Path

BLOCK = re.compile(r"(<!-- source: (\S+) -->\n```python\n).*?^```$", re.DOTALL | re.MULTILINE)
PAGES = sorted(Path(__file__).parent.glob("**/*.md"))


def refill(text: str) -> str:
    """Return a page with each requested function's present source."""

    def block(match: re.Match[str]) -> str:
        function = pkgutil.resolve_name(match[2])
        source = inspect.getsource(getattr(function, "py_func", function))
        return f"{match[1]}{textwrap.dedent(source)}```"

    return BLOCK.sub(block, text)


if __name__ == "__main__":
    for page in map(Path, sys.argv[1:] or PAGES):
        page.write_text(refill(page.read_text(encoding="utf-8")), encoding="utf-8")
