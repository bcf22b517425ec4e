"""The base of everything with parameters, and checks of their values with errors that name them."""

import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import joblib
from sklearn.base import BaseEstimator


class Parameterized(BaseEstimator):
    """A scikit-learn estimator whose parameters may be written as the fields of a dataclass."""

    def __dask_tokenize__(self) -> str:
        """Dask knows a dataclass by its fields alone, and would confuse two fitted models."""
        return str(joblib.hash(self))


def check_integer(name: str, value: Any, low: int = 1) -> None:
    """Require a whole number of at least ``low``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < low:
        raise ValueError(f"{name} must be an integer of at least {low}, got {value!r}.")


def check_real(
    name: str, value: Any, low: float = 0, high: float = math.inf, ends: str = "[)"
) -> None:
    """Require a number from ``low`` to ``high``; ``ends`` is "[]", "[)", "(]" or "()"."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    above = number >= low if ends[0] == "[" else number > low
    below = number <= high if ends[1] == "]" else number < high
    if not (above and below):
        interval = f"{ends[0]}{low:g}, {high:g}{ends[1]}"
        raise ValueError(f"{name} must be a number in {interval}, got {value!r}.")


def check_choice(name: str, value: Any, choices: Iterable[str | bool | None]) -> None:
    """Require one of ``choices``."""
    options = list(choices)
    if (hasattr(value, "__len__") and not isinstance(value, str)) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, got {value!r}.")
