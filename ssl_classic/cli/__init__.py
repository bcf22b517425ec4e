"""The command line. It parses and delegates, and imports nothing heavy before it has parsed."""

import gc
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from .arguments import build_parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    parser = build_parser()
    args = parser.parse_args(argv)
    if args.command is None:
        parser.print_help()
        return 2
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings(), _tidy_termination():
            warnings.showwarning = lambda message, *_, **__: _say(f"note: {message}")
            module = args.command if args.command in ("label", "suggest") else "compare"
            _imported(f"{__name__}.{module}").run(args)
    except KeyboardInterrupt:
        _say("ssl-classic: interrupted.")
        return 130
    except (OSError, ValueError, ImportError, MemoryError) as error:
        cause = str(error) or type(error).__name__
        if isinstance(error, OSError) and error.filename:
            cause = f"{error.filename}: {error.strerror}."
        _say(f"ssl-classic: error: {cause}")
        return 1
    return 0


def _imported(name: str) -> Any:
    """Import a command. Collecting garbage meanwhile would take a quarter of the start-up."""
    if name not in sys.modules and gc.isenabled():
        # Arrow's own allocator holds on to freed memory, which NumPy then cannot reuse.
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
        gc.disable()
        try:
            import_module(name)
        finally:
            gc.freeze()
            gc.enable()
    return import_module(name)


@contextmanager
def _tidy_termination() -> Iterator[None]:
    """Turn SIGTERM into an exception, so that a half-written file is removed on the way out."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _say(text: str) -> None:
    print(" ".join(text.splitlines()), file=sys.stderr)
