import numpy as np
from numpy.testing import assert_allclose

from ssl_classic.solvers.ridge import kernel_ridge


def refit_without(G, Y, ridge, hidden):
    kept = np.setdiff1d(np.arange(len(G)), hidden)
    return G[:, kept] @ np.linalg.solve(G[np.ix_(kept, kept)] + ridge * np.eye(len(kept)), Y[kept])


def test_closed_forms_equal_refits():
    rng = np.random.default_rng(0)
    A, Y = rng.normal(size=(9, 4)), rng.normal(size=(9, 3))
    G = A @ A.T
    fit = kernel_ridge(G, Y, 0.3)
    assert_allclose(fit.leave_out([1, 4, 5]), refit_without(G, Y, 0.3, [1, 4, 5])[[1, 4, 5]])
    for i in range(9):
        assert_allclose(fit.leave_one_out()[i], refit_without(G, Y, 0.3, [i])[i])
        for place, j in enumerate(np.delete(range(9), i)):
            found = fit.without([i]).leave_one_out()[place]
            assert_allclose(found, refit_without(G, Y, 0.3, [i, j])[j])
