"""The command line. It parses and delegates, and imports nothing heavy before it has parsed."""

import sys
import warnings
from collections.abc import Sequence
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
        with warnings.catch_warnings():
            warnings.showwarning = _show_note
            import_module(f"{__name__}.{args.module}").run(args)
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


def _show_note(message: Any, *_: Any, **__: Any) -> None:
    _say(f"note: {message}")


def _say(text: str) -> None:
    print(" ".join(text.splitlines()), file=sys.stderr)
