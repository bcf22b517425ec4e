"""Threads work on blocks of rows, and BLAS keeps to one.

BLAS threads wait for each other by spinning. NumPy and SciPy each bring a pool of them, and when
both spin, or two processes do, a fit can take ten times as long. Blocks also parallelise what lies
between the matrix products, and give the same numbers on any number of cores.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the libraries are listed)
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


class _Limit:
    """The limit holds for the whole process, so the first user sets it and the last lifts it."""

    lock, undo = threading.Lock(), ExitStack()
    users = n_threads = 0


_worker = threading.local()


@contextmanager
def own_threads() -> Iterator[int]:
    """Keep BLAS to one thread, and give the number that it was allowed: ours to use instead."""
    with _Limit.lock:
        if _Limit.users == 0:
            _Limit.n_threads = min(
                (blas.num_threads for blas in _blas().lib_controllers), default=1
            )
            if _Limit.n_threads > 1:
                _Limit.undo.enter_context(_blas().limit(limits=1))
        _Limit.users += 1
    try:
        yield 1 if hasattr(_worker, "is_busy") else _Limit.n_threads
    finally:
        with _Limit.lock:
            _Limit.users -= 1
            if _Limit.users == 0:
                _Limit.undo.close()


@contextmanager
def threads_for_lapack(order: int) -> Iterator[None]:
    """Lend the threads back for one factorisation of a matrix so large that they pay."""
    with own_threads() as n_threads, ExitStack() as stack:
        if order > 2500 and n_threads > 1:
            stack.enter_context(_blas().limit(limits=n_threads))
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
        yield from (map if n_threads == 1 else _pool(n_threads, os.getpid()).map)(function, items)


@cache
def _pool(n_threads: int, process: int) -> ThreadPoolExecutor:
    """Starting a thread costs as much as a block. A forked ``process`` needs a pool of its own."""
    return ThreadPoolExecutor(n_threads, initializer=setattr, initargs=(_worker, "is_busy", True))


@cache
def _blas() -> ThreadpoolController:
    """Finding the loaded libraries takes milliseconds, so it is done once."""
    return ThreadpoolController().select(user_api="blas")
