from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier

from ssl_classic.datasets import load_benchmark


@pytest.mark.parametrize(("name", "expected"), [("bci", 44.83), ("Digit1", 6.12), ("COIL", 23.27)])
def test_nearest_neighbour_error_on_the_official_draws(name, expected):
    first, errors = load_benchmark(name), []
    for split in range(12):
        data = first.redraw(split, 100)
        seen = ~np.isnan(data.y)
        model = KNeighborsClassifier(1).fit(data.X[seen], data.y[seen])
        errors.append(1 - model.score(data.X[~seen], data.y_true[~seen]))
    assert round(100 * np.mean(errors), 2) == expected


def test_text_is_sparse_and_classes_count_from_zero():
    data = load_benchmark("text", 10, split=3)
    assert sparse.issparse(data.X)
    assert set(data.y_true) == {0, 1}
    assert np.sum(data.y == data.y_true) == 10


def test_a_changed_copy_does_not_redraw_the_original():
    data = load_benchmark("bci")
    assert replace(data, X=2 * data.X).redraw is None


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(("mnist",), "no data set"), (("bci", 50), "10, 100"), (("bci", 10, 12), "0 to 11")],
)
def test_errors_name_the_choices(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        load_benchmark(*arguments)
