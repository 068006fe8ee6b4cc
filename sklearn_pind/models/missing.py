"""Two answers to missing values that scikit-learn lacks: discard the row, or interpolate."""

from typing import Any, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    MetaEstimatorMixin,
    OneToOneFeatureMixin,
    TransformerMixin,
    clone,
)
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from .._checks import check_count
from .._fitting import fit_with
from .._typing import Floats
from ._base import ProbabilisticClassifier, class_probabilities

_WITH_GAPS = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


class CompleteRowsClassifier(ProbabilisticClassifier, MetaEstimatorMixin, BaseEstimator):
    """Train on the rows that have no NaN, and still answer for every row.

    At ``predict`` a gap takes its column's training median. A row with nothing in it, such as a
    recording with no pulse, gets equal probabilities.

    Parameters
    ----------
    estimator : classifier
        Any classifier, or a Pipeline that ends in one.

    Attributes
    ----------
    estimator_ : classifier
        Its fitted copy.
    n_discarded_ : int
        Incomplete rows left out of training.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = [[0], [1], [np.nan], [8], [9]], list("aabbb")
    >>> CompleteRowsClassifier(GaussianNB()).fit(X, y).predict_proba([[0], [np.nan]]).round(2)
    array([[1. , 0. ],
           [0.5, 0.5]])
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Train on the complete rows of ``X``. Weights and groups go to steps that take them."""
        X, y = validate_data(self, X, y, **_WITH_GAPS)
        codes = self._learn_classes(y)
        check_consistent_length(
            X, None if sample_weight is None else np.asarray(sample_weight), groups
        )
        complete = ~np.isnan(X).any(axis=1)
        self._check_every_class(codes[complete], "a row without missing values, or a pulse")
        extras = {"sample_weight": sample_weight, "groups": groups}
        kept = {key: np.asarray(each)[complete] for key, each in extras.items() if each is not None}
        self.estimator_ = fit_with(clone(self.estimator), X[complete], y[complete], **kept)
        self.medians_ = np.median(X[complete], axis=0)
        self.n_discarded_ = int(np.sum(~complete))
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return the probability of each of ``classes_`` for each row of ``X``."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, **_WITH_GAPS)
        gaps = np.isnan(X)
        answers = class_probabilities(self.estimator_, np.where(gaps, self.medians_, X))
        return np.where(gaps.all(axis=1, keepdims=True), self._undecided(len(X)), answers)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class PolynomialImputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Fill each gap from the polynomial through the nearest known values in its column.

    ``p(i) = sum(x[j] * prod((i - m) / (j - m)))`` over known rows ``j`` and ``m != j``. Lagrange's
    form and Newton's are this one polynomial. It reads the rows as a sequence, so their order
    matters. A filled value stays within its column's training range, and a column with nothing
    known takes the training median.

    Parameters
    ----------
    degree : int, default=3
        The polynomial goes through ``degree + 1`` values, or as many as there are.

    Examples
    --------
    >>> PolynomialImputer().fit_transform([[0], [1], [np.nan], [9], [16]]).ravel()
    array([ 0.,  1.,  4.,  9., 16.])
    """

    def __init__(self, degree: int = 3) -> None:
        self.degree = degree

    def fit(self, X: Any, y: Any = None) -> Self:
        """Note the range and the median of each column of ``X``. ``y`` is ignored."""
        check_count("degree", self.degree, 0, 10)
        X = validate_data(self, X, **_WITH_GAPS)
        if (empty := np.isnan(X).all(axis=0)).any():
            raise ValueError(f"column {empty.argmax()} has no known value to fill its gaps from")
        self.minima_, self.medians_, self.maxima_ = np.nanquantile(X, [0, 0.5, 1], axis=0)
        return self

    def transform(self, X: Any) -> Floats:
        """Return a copy of ``X`` with every NaN filled."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, copy=True, **_WITH_GAPS)
        for index, column in enumerate(X.T):
            gaps = np.isnan(column)
            filled = self.medians_[index] if gaps.all() else _interpolate(column, self.degree)
            column[gaps] = np.clip(filled, self.minima_[index], self.maxima_[index])
        return X

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _interpolate(column: Floats, degree: int) -> Floats:
    gaps, known = np.flatnonzero(np.isnan(column)), np.flatnonzero(~np.isnan(column))
    count = min(degree + 1, known.size)
    first = np.clip(np.searchsorted(known, gaps) - (count + 1) // 2, 0, known.size - count)
    nodes = known[first + np.arange(count)[:, None]]
    values = np.zeros(gaps.size)
    for j, node in enumerate(nodes):
        others = np.delete(nodes, j, axis=0)
        values += column[node] * np.prod((gaps - others) / (node - others), axis=0)
    return values
