"""Pictures of an evaluation."""

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import ConfusionMatrixDisplay

from ..evaluation.results import Evaluation
from ._figure import new_figure, plain


def plot_confusion(result: Evaluation) -> Figure:
    """Draw the confusion matrix.

    Examples
    --------
    >>> truth, guess = np.array(list("aabb")), np.array([list("abbb")])
    >>> result = Evaluation(truth, guess, None, "balanced accuracy")
    >>> plot_confusion(result).savefig("confusion.png")
    """
    counts = result.confusion()
    figure, ((ax,),) = new_figure(1, 1, (2.5 + 0.6 * len(counts),) * 2)
    display = ConfusionMatrixDisplay(
        counts.to_numpy(), display_labels=list(map(plain, counts.index))
    )
    display.plot(ax=ax, cmap="Blues", colorbar=False, xticks_rotation=45, values_format="d")
    ax.set_title(f"{result.metric} {result.mean:.3f}")
    return figure


def plot_predictions(result: Evaluation) -> Figure:
    """Draw each recording's truth and its prediction in the first repeat, in order of the truth.

    Examples
    --------
    >>> result = Evaluation(np.array([1.0, 2, 3]), np.array([[1.1, 2, 2.7]]), None, "RMSE")
    >>> plot_predictions(result).savefig("predictions.png")
    """
    truths, guesses = (
        each.reshape(len(each), -1).T for each in (result.truth, result.predictions[0])
    )
    figure, axes = new_figure(len(truths), 1, (9, 3.5 * len(truths)))
    for ax, truth, guess in zip(axes[:, 0], truths, guesses, strict=True):
        if not result.is_regression:
            classes = np.unique(truth)
            truth, guess = np.searchsorted(classes, truth), np.searchsorted(classes, guess)
            ax.set_yticks(range(len(classes)), map(plain, classes))
        order = np.argsort(truth, kind="stable")
        ax.plot(truth[order], "o", color="0.7", fillstyle="none", label="true")
        ax.plot(guess[order], "C3.", label="predicted")
        ax.set(xlabel="recording", title=f"{result.metric} {result.mean:.3g}")
        ax.legend()
    return figure
