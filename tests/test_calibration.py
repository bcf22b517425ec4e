import numpy as np
import pytest

from ssl_classic.calibration import expected_calibration_error

P = [[0.9, 0.1], [0.1, 0.9], [0.65, 0.35], [1.0, 0.0]]


def test_a_value_worked_by_hand():
    expected = (2 * abs(0.5 - 0.9) + abs(1 - 0.65) + 0) / 4
    assert expected_calibration_error([0, 0, 0, 0], P) == pytest.approx(expected)
    assert expected_calibration_error([0, 0, 0, 0], P, n_bins=1) == pytest.approx(0.8625 - 0.75)


def test_named_classes_and_unlabeled_rows():
    y = [None, None, "a", None]
    assert expected_calibration_error(y, P, classes=["a", "b"]) == pytest.approx(0.35)


@pytest.mark.parametrize(
    ("y", "scores", "cause"),
    [([1, 2, 1, 2], P, "pass classes"), ([0], [[2, -1]], "sum to 1"), ([np.nan] * 4, P, "no lab")],
)
def test_bad_input(y, scores, cause):
    with pytest.raises(ValueError, match=cause):
        expected_calibration_error(y, scores)
