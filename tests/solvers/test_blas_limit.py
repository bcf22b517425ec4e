import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from threadpoolctl import ThreadpoolController, threadpool_info, threadpool_limits

from ssl_classic.solvers import threads


def test_overlapping_threads_give_blas_its_threads_back():
    blas = ThreadpoolController().select(user_api="blas")
    first, second = ExitStack(), ExitStack()
    with ThreadPoolExecutor(1) as other, blas.limit(limits=2):
        before = blas.info()
        first.enter_context(threads.own_threads())
        other.submit(second.enter_context, threads.own_threads()).result()
        first.close()
        other.submit(second.close).result()
        assert blas.info() == before


class LimitedByThread(threading.local):
    """A library like MKL, whose limit holds only for the thread that set it."""

    num_threads = 2
    lib_controllers = property(lambda self: [self])

    @contextmanager
    def limit(self, limits):
        before, self.num_threads = self.num_threads, limits
        yield
        self.num_threads = before


def test_workers_are_limited_where_the_limit_holds_for_one_thread(monkeypatch):
    blas = LimitedByThread()
    libraries = {"blas": blas, "openmp": LimitedByThread()}
    monkeypatch.setattr(threads, "_libraries", libraries.get)
    assert set(threads.in_threads(lambda _: blas.num_threads, range(4))) == {1}
    assert blas.num_threads == 2


def test_openmp_keeps_to_one_thread_and_gets_its_own_back():
    def counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "openmp"}

    with threadpool_limits(2, "openmp"):
        with threads.own_threads():
            assert counts() == {1}
        assert counts() == {2}
