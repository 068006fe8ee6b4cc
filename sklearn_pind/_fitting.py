"""Fitting and splitting in a way that keeps each specimen or batch on one side."""

from collections.abc import Callable
from itertools import takewhile
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    check_cv,
)
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from ._typing import Array, Indices, Seed

Folds = list[tuple[Indices, Indices]]


def fit_params(model: Any, **values: Any) -> dict[str, Any]:
    """Address each value, such as ``groups``, to every step of ``model`` whose ``fit`` takes it."""
    if isinstance(model, Pipeline):
        return {
            f"{name}__{key}": value
            for name, step in model.steps
            for key, value in fit_params(step, **values).items()
        }
    return {
        key: value
        for key, value in values.items()
        if value is not None and not is_skipped(model) and has_fit_parameter(model, key)
    }


def fit_with(model: Any, X: Any, y: Any, **values: Any) -> Any:
    """Fit ``model``, passing it what it takes of ``values``."""
    with config_context(enable_metadata_routing=False):
        return model.fit(X, y, **fit_params(model, **values))


def final_step(model: Any) -> Any:
    """Return the estimator at the end of any nest of Pipelines."""
    return final_step(model[-1]) if isinstance(model, Pipeline) else model


def split_pipeline(model: Any, belongs: Callable[[Any], bool]) -> tuple[list[Any], Any]:
    """Return the leading steps that pass a test, and what is left of the model."""
    if not isinstance(model, Pipeline):
        return [], model
    leading = list(takewhile(lambda step: is_skipped(step) or belongs(step), model[:-1]))
    rest = model[len(leading) :]
    return [step for step in leading if not is_skipped(step)], rest[0] if len(rest) == 1 else rest


def is_skipped(step: Any) -> bool:
    """Tell whether a Pipeline step has been switched off."""
    return step is None or step == "passthrough"


def inner_folds(cv: Any, y: Array, groups: Any, *, stratify: bool, seed: Seed = 0) -> Folds:
    """Split for a choice made inside ``fit``. A count of folds shrinks to what the data allows."""
    if not isinstance(cv, Integral):
        return list(check_cv(cv, y, classifier=stratify).split(y, y, groups))
    largest_class = pd.Series(y).value_counts().max() if stratify else len(y)
    n_groups = 0 if groups is None else len(pd.unique(np.asarray(groups)))
    if n_groups > 1:
        count = min(int(cv), n_groups, largest_class)
        splitter = StratifiedGroupKFold(count) if stratify else GroupKFold(count)
        return [fold for fold in splitter.split(y, y, groups) if fold[1].size]
    kind = StratifiedKFold if stratify else KFold
    return list(kind(min(int(cv), largest_class), shuffle=True, random_state=seed).split(y, y))
