"""Per-class figures that scikit-learn's report leaves out."""

from typing import Any

import pandas as pd
from sklearn.metrics import multilabel_confusion_matrix
from sklearn.utils.multiclass import unique_labels

from ..features.formulas import ratio


def class_report(y_true: Any, y_pred: Any) -> pd.DataFrame:
    """Score each class against all the others.

    Returns
    -------
    DataFrame
        A row per class: ``precision = TP / (TP + FP)``, ``recall = TP / (TP + FN)`` (sensitivity),
        ``specificity = TN / (TN + FP)``, ``f1``, ``accuracy`` and ``support``. 0 / 0 is 0.

    Examples
    --------
    >>> class_report(list("aabb"), list("abbb"))[["recall", "specificity"]]
       recall  specificity
    a     0.5          1.0
    b     1.0          0.5
    """
    classes = unique_labels(y_true, y_pred)
    tn, fp, fn, tp = multilabel_confusion_matrix(y_true, y_pred, labels=classes).reshape(-1, 4).T
    figures = {
        "precision": ratio(tp, tp + fp),
        "recall": ratio(tp, tp + fn),
        "specificity": ratio(tn, tn + fp),
        "f1": ratio(2 * tp, 2 * tp + fp + fn),
        "accuracy": (tp + tn) / (tp + tn + fp + fn),
        "support": tp + fn,
    }
    return pd.DataFrame(figures, index=classes)
