"""Check that X holds finite numbers, and put it in one of two containers."""

from functools import partial

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

from ..arrays import Matrix, Table, is_sparse


def as_numbers(
    X: Table, estimator: BaseEstimator, accept_sparse: bool = True, reset: bool | None = None
) -> Matrix:
    """Return X as a float32 or float64 array or CSR array.

    With ``reset=True`` the estimator notes the columns of X, and with False it compares them.
    """
    check = partial(check_array, estimator=estimator, input_name="X")
    if reset is not None:
        check = partial(validate_data, estimator, reset=reset)
    try:
        X = check(X, accept_sparse=accept_sparse and "csr", dtype=[float, np.float32])
    except ValueError as error:
        if "could not convert string" not in str(error):
            raise
        raise ValueError(
            f"{type(estimator).__name__} needs numbers: {error}. Use AutoSSL, or a pipeline with "
            "ssl_classic.preprocessing.FrameEncoder for a table or a vectorizer for texts."
        ) from error
    if is_sparse(X):
        X = sparse.csr_array(X)
        if not X.has_canonical_format:  # SciPy would tidy the user's arrays in place
            X = X.copy()
            X.sum_duplicates()
    return X
