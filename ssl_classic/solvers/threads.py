"""Threads work on blocks of rows, and BLAS and OpenMP keep to one.

Their threads wait for each other by spinning. NumPy, SciPy and scikit-learn each bring a pool, and
when two spin, or two processes do, a fit can take ten times as long. Blocks also parallelise what
lies between the matrix products, and give the same numbers on any number of cores.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

import sklearn  # noqa: F401  (its OpenMP and SciPy's BLAS must be loaded before they are listed)
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


class _Limit:
    """One thread's limit on BLAS: its first user sets it, and its last lifts it.

    Some libraries limit the process and others the calling thread, and threadpoolctl may ignore
    any thread but the one that set the limit. So no thread lifts another's.
    """

    lock = threading.Lock()

    def __init__(self) -> None:
        self.undo, self.users, self.n_threads = ExitStack(), 0, 1


_thread = threading.local()


@contextmanager
def own_threads() -> Iterator[int]:
    """Keep BLAS and OpenMP to one thread. Give the number that BLAS had: ours to use."""
    limit = vars(_thread).setdefault("limit", _Limit())
    if limit.users == 0:
        with _Limit.lock:
            limit.n_threads = min(
                (blas.num_threads for blas in _libraries("blas").lib_controllers), default=1
            )
            if limit.n_threads > 1:
                limit.undo.enter_context(_libraries("blas").limit(limits=1))
            if not hasattr(_thread, "is_busy"):  # OpenMP's limit is each thread's own
                limit.undo.enter_context(_libraries("openmp").limit(limits=1))
    limit.users += 1
    try:
        yield 1 if hasattr(_thread, "is_busy") else limit.n_threads
    finally:
        limit.users -= 1
        if limit.users == 0:
            with _Limit.lock:
                limit.undo.close()


@contextmanager
def threads_for_lapack(order: int) -> Iterator[None]:
    """Lend the threads back for one factorisation of a matrix so large that they pay."""
    with own_threads() as n_threads, ExitStack() as stack:
        if order > 2500 and n_threads > 1:
            stack.enter_context(_libraries("blas").limit(limits=n_threads))
        yield


def in_threads(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterable[Result]:
    """Return ``map(function, items)``, computed in threads. Exhaust it before relying on it."""
    return map(function, items) if len(items) < 2 else _threaded(function, items)


def for_each(function: Callable[[Item], object], items: Sequence[Item]) -> None:
    """Call ``function`` on each item, in threads."""
    for _ in in_threads(function, items):
        pass


def _threaded(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    with own_threads() as n_threads:
        if n_threads == 1:
            yield from map(function, items)
        else:
            yield from _pool(n_threads, os.getpid()).map(own_threads()(function), items)


@cache
def _pool(n_threads: int, process: int) -> ThreadPoolExecutor:
    """Starting a thread costs as much as a block. A forked ``process`` needs a pool of its own."""
    return ThreadPoolExecutor(n_threads, initializer=setattr, initargs=(_thread, "is_busy", True))


@cache
def _libraries(kind: str) -> ThreadpoolController:
    """Finding the loaded libraries takes milliseconds, so it is done once."""
    return ThreadpoolController().select(user_api=kind)
