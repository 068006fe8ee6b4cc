"""Cross-validation, comparison and tuning by group."""

import warnings
from collections.abc import Mapping
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import clone, is_regressor
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut
from sklearn.utils import _safe_indexing, check_consistent_length, get_tags

from .._checks import check_count
from .._fitting import Folds, fit_params, fit_with, inner_folds, split_pipeline
from .._parallel import parallel_map
from .._typing import Array
from ..base import Featurizer, SignalStage
from ..methods import paper_denoisers
from ..plugins import make_method
from ..preprocessing import CEEMDANDenoiser, PulseEndpointTransformer
from .results import Evaluation

_MAX_GROUPS_LEFT_OUT = 20
_FOLDS = 5


class OptimisticScoreWarning(UserWarning):
    """A score was taken without groups."""


def evaluate(
    model: Any,
    X: Any,
    y: Any,
    groups: Any = None,
    *,
    n_repeats: int = 1,
    n_folds: int | None = None,
    n_jobs: int | None = None,
) -> Evaluation:
    """Predict every recording with a model that has seen nothing of its group.

    Parameters
    ----------
    model : estimator
        A classifier or regressor, such as :func:`make_method` returns. It is left unfitted.
    X, y : batch of recordings, and their labels or targets
        Leading stages that learn nothing are run once, not once per fold.
    groups : array-like, optional
        Each recording's specimen, batch or mass. They also go to any step whose ``fit`` takes
        them. Without them the folds are random, and a warning says that the score is optimistic.
    n_repeats : int, default=1
        Each repeat adds 1 to every ``random_state`` in the model.
    n_folds : int, optional
        By default one group is left out at a time or, past 20 groups or without any, a fifth.
    n_jobs : int, optional
        Folds fitted at once.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> from sklearn_pind.datasets import make_pind_dataset
    >>> data = make_pind_dataset(n_specimens=1, n_runs=1, duration=0.05)
    >>> result = evaluate(make_method("pump-fault"), data.recordings, data.labels, data.groups)
    >>> result.metric, result.confusion().shape
    ('balanced accuracy', (4, 4))
    """
    check_count("n_repeats", n_repeats)
    y, groups = _checked(X, y, groups)
    predictions = []
    for repeat in range(n_repeats):
        stages, rest = split_pipeline(_reseeded(model, repeat), _learns_nothing)
        rows = X
        for stage in stages:
            rows = stage.fit_transform(rows)
        folds = _folds(model, y, groups, n_folds, repeat)
        parts = parallel_map(partial(_predict_fold, rest, rows, y, groups), folds, n_jobs, "Folds")
        order = np.argsort(np.concatenate([test for _, test in folds]))
        predictions.append(np.concatenate(parts)[order].reshape(y.shape))
    metric = "RMSE" if is_regressor(model) else "balanced accuracy"
    return Evaluation(y, np.array(predictions), groups, metric)


def compare(
    models: Mapping[str, Any], X: Any, y: Any, groups: Any = None, **options: Any
) -> pd.DataFrame:
    """Return each model's :meth:`Evaluation.summary` on the same folds. See :func:`evaluate`.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> compare({"guess": DummyClassifier()}, np.zeros((4, 1)), list("abab"), [1, 1, 2, 2])["mean"]
    guess    0.5
    Name: mean, dtype: float64
    """
    rows = [evaluate(model, X, y, groups, **options).summary() for model in models.values()]
    return pd.DataFrame(rows, index=list(models))


def compare_denoisers(
    X: Any,
    y: Any,
    groups: Any = None,
    *,
    n_repeats: int = 1,
    n_folds: int | None = None,
    **params: Any,
) -> pd.DataFrame:
    """Run ``"ceemdan-bp"`` with each of the paper's five denoising arms, and with our defaults.

    The last row, ``"default"``, has the default endpoints and the default ``CEEMDANDenoiser``.
    ``params`` go to :func:`make_method`, and the rest to :func:`evaluate`.

    Examples
    --------
    >>> from sklearn_pind.datasets import make_pind_dataset
    >>> data = make_pind_dataset(n_specimens=1, n_runs=1, duration=0.02, shaker_frequency=100)
    >>> list(compare_denoisers(data.recordings, data.labels, data.groups % 2).index)
    ['none', 'emd', 'wavelet', 'eemd', 'ceemdan', 'default']
    """
    arms = {name: {"denoise": denoiser} for name, denoiser in paper_denoisers().items()}
    arms["default"] = {"endpoints": PulseEndpointTransformer(), "denoise": CEEMDANDenoiser()}
    models = {name: make_method("ceemdan-bp", **steps, **params) for name, steps in arms.items()}
    return compare(models, X, y, groups, n_repeats=n_repeats, n_folds=n_folds)


def tune(
    model: Any,
    param_grid: Any,
    X: Any,
    y: Any,
    groups: Any = None,
    *,
    n_folds: int | None = None,
    n_jobs: int | None = None,
) -> GridSearchCV:
    """Return a fitted ``GridSearchCV`` on the folds and the metric of :func:`evaluate`.

    Its ``best_score_`` is the best of several tries, and so is somewhat optimistic.

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> X, y, groups = [[0], [1], [9], [0], [1], [9]], list("aabaab"), [1, 1, 1, 2, 2, 2]
    >>> tune(KNeighborsClassifier(), {"n_neighbors": [3, 1]}, X, y, groups).best_params_
    {'n_neighbors': 1}
    """
    y, groups = _checked(X, y, groups)
    search = GridSearchCV(
        model,
        param_grid,
        scoring="neg_root_mean_squared_error" if is_regressor(model) else "balanced_accuracy",
        cv=_folds(model, y, groups, n_folds, 0),
        n_jobs=n_jobs,
        error_score="raise",
    )
    with config_context(enable_metadata_routing=False):
        return search.fit(X, y, **fit_params(model, groups=groups))


def _checked(X: Any, y: Any, groups: Any) -> tuple[Array, Array | None]:
    check_consistent_length(X, y, groups)
    if groups is None:
        warnings.warn(
            "without groups, recordings of one specimen or batch fall on both sides of a split, "
            "so the score is likely optimistic",
            OptimisticScoreWarning,
            stacklevel=3,
        )
        return np.asarray(y), None
    groups = np.asarray(groups)
    if pd.isna(groups).any() or len(pd.unique(groups)) < 2:
        raise ValueError("every recording needs a group, and there must be at least two groups")
    return np.asarray(y), groups


def _folds(model: Any, y: Array, groups: Array | None, n_folds: int | None, seed: int) -> Folds:
    if n_folds is not None:
        check_count("n_folds", n_folds, low=2)
    elif groups is not None and len(pd.unique(groups)) <= _MAX_GROUPS_LEFT_OUT:
        return list(LeaveOneGroupOut().split(y, y, groups))
    return inner_folds(n_folds or _FOLDS, y, groups, stratify=not is_regressor(model), seed=seed)


def _learns_nothing(step: Any) -> bool:
    if isinstance(step, SignalStage):
        return not get_tags(step).requires_fit
    # A plugin's featurizer with a fit of its own may learn from the rows, which would leak.
    return isinstance(step, Featurizer) and type(step).fit is Featurizer.fit


def _reseeded(model: Any, shift: int) -> Any:
    seeds = {
        key: value + shift
        for key, value in model.get_params().items()
        if key.endswith("random_state") and isinstance(value, Integral)
    }
    return clone(model).set_params(**seeds)


def _predict_fold(model: Any, X: Any, y: Array, groups: Array | None, fold: Any) -> Array:
    train, test = fold
    inner = None if groups is None else groups[train]
    fitted = fit_with(clone(model), _safe_indexing(X, train), y[train], groups=inner)
    return fitted.predict(_safe_indexing(X, test))
