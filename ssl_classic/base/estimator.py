"""What classifiers and regressors share: the published form, preprocessing, resolved parameters."""

import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.utils import Tags, check_consistent_length, check_random_state, indexable
from sklearn.utils.validation import check_is_fitted, validate_data

from ..arrays import Array, Table, count_rows, take_rows
from ..parameters import Parameterized
from ..preprocessing.scaling import AutoScaler
from ..preprocessing.validation import as_numbers
from ..solvers.threads import own_threads


class SemiSupervisedEstimator(Parameterized):
    """X goes through ``preprocessor_``, and then through the published algorithm.

    Attributes
    ----------
    preprocessor_ : transformer or None
        The fitted form of the parameter ``preprocessing``: "auto", None or a transformer.
    random_state_ : int
        The seed that was used, if the method has a ``random_state``.
    """

    #: The algorithm and its source, as :func:`describe` names them.
    _algorithm: str = ""
    #: False for a method of our own that has no published form to depart from.
    _is_published: bool = True
    #: The parameters that select the published algorithm, apart from ``preprocessing=None``.
    _published: dict[str, Any] = {}
    #: The attribute that holds a parameter's automatic value, where it is not the name plus "_".
    _resolved_in: dict[str, str] = {}
    #: The parameters that are in the units of X. Giving one turns "auto" preprocessing off.
    _in_units_of_X: tuple[str, ...] = ()
    #: The parameter at whose value 0 the method is supervised. It then never sees the pool.
    _unlabeled_weight: str | None = None
    _accepts_sparse: bool = False

    @classmethod
    def textbook(cls, *arguments: Any, **parameters: Any) -> Self:
        """Return the algorithm as published, with nothing added. It takes the usual parameters."""
        signature = inspect.signature(cls)
        plain = {"preprocessing": None} if "preprocessing" in signature.parameters else {}
        given = signature.bind(*arguments, **parameters).arguments
        return cls(**(plain | clone(cls._published, safe=False) | given))

    def fit_predict(self: Any, X: Table, y: Table, **fit_params: Any) -> Array:
        """Fit, and return the class or value of every row of X (transduction)."""
        return np.asarray(self.fit(X, y, **fit_params).transduction_)

    def resolved_params(self) -> dict[str, Any]:
        """Return the parameters with each automatic choice filled in.

        Fitting a model with them to the same data gives the same answer.
        """
        check_is_fitted(self)
        parameters = self.get_params(deep=False)
        attributes = {"preprocessing": "preprocessor_"} | self._resolved_in
        for name, value in parameters.items():
            if value is None or (isinstance(value, str) and value == "auto"):
                chosen: Any = getattr(self, attributes.get(name, f"{name}_"), value)
                if hasattr(chosen, "resolved_params") and name != "estimator":
                    parameters[name] = type(chosen)(**chosen.resolved_params())
                else:
                    parameters[name] = clone(self._default_parts().get(name, chosen), safe=False)
        return parameters | ({"random_state": self.random_state_} if self._has_seed else {})

    def set_params(self, **parameters: Any) -> Self:
        """Set parameters. ``part__name`` also reaches a part that was left at its default."""
        for part in {name.split("__")[0] for name in parameters if "__" in name}:
            value = parameters.get(part, getattr(self, part, ...))
            if part == "preprocessing" and isinstance(value, str):
                parameters[part] = AutoScaler()
            elif value is None:
                if part not in self._default_parts():
                    raise ValueError(f"{part} is None, so it has no parameters. Give one first.")
                parameters[part] = self._default_parts()[part]
        return super().set_params(**parameters)

    def _default_parts(self) -> dict[str, Any]:
        """Return the objects that None stands for, by parameter."""
        return {}

    def _details(self) -> list[str]:
        """Return sentences for :func:`describe` about what the parameters do not show."""
        return []

    def _auto_preprocessor(self) -> Any:
        """Return what ``preprocessing="auto"`` stands for."""
        has_units = any(getattr(self, name) is not None for name in self._in_units_of_X)
        return None if has_units or self._takes_any_X() else AutoScaler()

    def _takes_any_X(self) -> bool:
        """Whether X goes on unchecked, to an estimator of the user's."""
        return False

    def _ignores_pool(self) -> bool:
        return self._unlabeled_weight is not None and getattr(self, self._unlabeled_weight) == 0

    def _threads(self) -> AbstractContextManager[object]:
        return own_threads()

    @property
    def _has_seed(self) -> bool:
        return "random_state" in vars(self)

    def _start_fit(self, X: Table) -> Table:
        """Discard the last fit, draw the seed, choose the preprocessor, and return X checked."""
        self.__dict__.pop("transduction_", None)  # a refit that fails must not look fitted
        if self._has_seed:
            seed = vars(self)["random_state"]
            rng = check_random_state(seed)
            self.random_state_ = int(seed if isinstance(seed, Integral) else rng.randint(2**31 - 1))
        if "preprocessing" in vars(self):
            step = vars(self)["preprocessing"]
            if isinstance(step, str) and step == "auto":
                step = self._auto_preprocessor()
            elif step is not None and (isinstance(step, type) or not hasattr(step, "transform")):
                raise ValueError(
                    f"preprocessing must be 'auto', None or a transformer, got {step!r}."
                )
            self.preprocessor_ = None if step is None else clone(step)
        return self._validate_X(X, reset=True)

    def __init_subclass__(cls, **options: Any) -> None:
        """Declare the hook's keywords as arguments of ``fit``, which gives ``set_fit_request``."""
        for hook in filter(None, map(vars(cls).get, ("_fit_scores", "_steps", "_fit_values"))):
            spec = inspect.getfullargspec(hook)
            if names := spec.args[3:] + spec.kwonlyargs:
                setattr(cls, f"_{cls.__name__}__metadata_request__fit", dict.fromkeys(names))
        super().__init_subclass__(**options)

    def _routed(self, fit_params: dict[str, Any]) -> dict[str, Any]:
        return fit_params

    def _check_fit_params(
        self, hook: Callable[..., Any], n_rows: int, fit_params: dict[str, Any]
    ) -> dict[str, Any]:
        """Return the keywords of ``fit`` that are not None. The method's hook must take them."""
        fit_params = self._routed({name: v for name, v in fit_params.items() if v is not None})
        if fit_params:
            try:
                inspect.signature(hook).bind("X", "y", **fit_params)
            except TypeError as error:
                raise TypeError(f"{type(self).__name__}.fit {error}.") from None
        if "sample_weight" in fit_params:
            fit_params["sample_weight"] = check_sample_weight(fit_params["sample_weight"], n_rows)
        return fit_params

    def _validate_X(self, X: Table, reset: bool) -> Table:
        """Return X as numbers, or untouched if a user's transformer or estimator reads it."""
        step = vars(self).get("preprocessor_")
        if not self._takes_any_X() and (step is None or isinstance(step, AutoScaler)):
            X = as_numbers(X, self, self._accepts_sparse, reset)
        else:
            (X,) = indexable(X)
            if reset and count_rows(X) == 0:
                raise ValueError("X has no rows.")
            # A list of texts has no column count to check; its vectoriser reports bad input.
            if reset or len(getattr(X, "shape", ())) == 2:
                validate_data(self, X, reset=reset, skip_check_array=True)
        return X

    def _preprocess(self, X: Table, fit_on: Array | slice | None = None) -> Table:
        """Transform a checked X, after fitting the preprocessor on the rows ``fit_on`` if given."""
        if (step := vars(self).get("preprocessor_")) is None:
            return X
        is_ours = isinstance(step, AutoScaler)
        with config_context(assume_finite=is_ours or None, transform_output="default"):
            if isinstance(fit_on, slice):
                X = step.fit_transform(X)
            else:
                X = (step if fit_on is None else step.fit(take_rows(X, fit_on))).transform(X)
        return X if is_ours or self._takes_any_X() else as_numbers(X, self, self._accepts_sparse)

    def _in_given_units(self, coef: Array, intercept: Array) -> tuple[Array, Array]:
        """Rewrite a (K, d) linear model of :class:`AutoScaler`'s output as one of its input."""
        if not isinstance(step := vars(self).get("preprocessor_"), AutoScaler):
            return coef, intercept
        coef = coef * step.weights_
        return coef, intercept - coef @ step.center_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "transduction_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self._accepts_sparse
        return tags


def score_labeled(
    metric: Callable[..., float], truth: Array, predicted: Array, labeled: Array, weights: Table
) -> float:
    """Return a scikit-learn ``metric`` of the ``labeled`` rows."""
    check_consistent_length(predicted, truth, weights)
    if not labeled.any():
        raise ValueError("y has no labeled row to score.")
    weights = None if weights is None else np.asarray(weights)[labeled]
    return float(metric(truth[labeled], predicted[labeled], sample_weight=weights))


def check_sample_weight(sample_weight: Table, n_rows: int) -> Array:
    """Return a finite, non-negative weight for each row."""
    weights = np.asarray(sample_weight, dtype=float)
    if weights.shape != (n_rows,) or not np.all((weights >= 0) & np.isfinite(weights)):
        raise ValueError(
            f"sample_weight must hold a number of 0 or more for each of {n_rows} rows."
        )
    return weights


def row_weights(codes: Array, unlabeled_weight: float, sample_weight: Array | None) -> Array:
    """Return each row's sample weight, times ``unlabeled_weight`` if it has no label."""
    weights = np.where(codes >= 0, 1.0, unlabeled_weight)
    if sample_weight is not None:
        weights *= sample_weight
        if not np.bincount(codes + 1, weights)[1:].all():
            raise ValueError("sample_weight is zero for all the labeled rows of a class.")
    return weights


def label_weights(labeled: Array, sample_weight: Array | None) -> Array:
    """Return the weights of the ``labeled`` rows, 1 by default."""
    weights = np.ones(labeled.sum()) if sample_weight is None else sample_weight[labeled]
    if not weights.any():
        raise ValueError("sample_weight is zero for every labeled row.")
    return weights
