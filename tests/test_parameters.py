import numpy as np
import pytest
from dask.base import tokenize
from sklearn.base import clone

from ssl_classic import SoftmaxRegression
from ssl_classic.graph import KNNGraph
from ssl_classic.methods.cluster.kernels import DistanceKernel
from ssl_classic.preprocessing import AutoScaler, FrameEncoder


@pytest.mark.parametrize("model", [KNNGraph(), AutoScaler(), FrameEncoder(), SoftmaxRegression()])
def test_dask_tells_two_fits_with_the_same_parameters_apart(model):
    first, second = (clone(model).fit([[0.0], [x], [9.0]], [0, 1, 1]) for x in (2.0, 5.0))
    assert tokenize(first) == tokenize(first) != tokenize(second)


def test_dask_tells_two_fitted_kernels_apart():
    first, second = (
        DistanceKernel().fit(np.array([[0], [1], [x]]), np.arange(2)) for x in (2.0, 5.0)
    )
    assert tokenize(first) == tokenize(first) != tokenize(second)
