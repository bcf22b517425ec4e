import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits

from ssl_classic import GaussianEM
from ssl_classic.solvers import products
from ssl_classic.solvers.threads import for_each, in_threads, own_threads


def blas_threads():
    return {info["num_threads"] for info in threadpool_info() if info["user_api"] == "blas"}


def test_the_limit_on_blas_is_lifted_even_after_an_error():
    with threadpool_limits(2):
        before = blas_threads()
        with own_threads(), own_threads():
            assert blas_threads() <= {1}
        with pytest.raises(ZeroDivisionError):
            for_each(lambda x: 1 / x, [1, 0, 2])
        assert blas_threads() == before


def test_nested_work_keeps_its_order_and_does_not_deadlock():
    with threadpool_limits(2):
        sums = in_threads(lambda n: sum(in_threads(abs, range(n))), range(9))
        assert list(sums) == [n * (n - 1) // 2 for n in range(9)]


@pytest.mark.parametrize("container", [np.array, np.asfortranarray, sparse.csr_array])
def test_products_by_blocks(container, monkeypatch):
    monkeypatch.setattr(products, "BLOCK_WORK", 1)
    rng = np.random.default_rng(0)
    X, M, R = (
        rng.normal(size=(3001, 7)).clip(0),
        rng.normal(size=(7, 3)),
        rng.normal(size=(3001, 3)),
    )
    with threadpool_limits(2):
        assert_allclose(products.times(container(X), M, order="F"), X @ M)
        assert_allclose(products.transposed_times(R, container(X)), R.T @ X)


def test_the_number_of_threads_does_not_change_a_fit():
    X = np.random.default_rng(0).normal(size=(60_000, 20)) + np.arange(60_000)[:, None] % 2
    y, scores = np.where(np.arange(60_000) < 20, np.arange(60_000) % 2, np.nan), []
    for n_threads in (1, 2):
        with threadpool_limits(n_threads):
            scores.append(GaussianEM().fit(X, y).class_scores_)
    assert_array_equal(*scores)
