"""Answers that a lab can act on: a material, or "unknown" and the reason."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from ._fitting import split_pipeline
from .base import SignalStage
from .models._base import class_probabilities
from .recording import LazyRecording, as_batch, as_recordings

UNKNOWN = "unknown"


def identify(
    model: Any, X: Any, *, min_pulses: int = 1, min_probability: float = 0.5
) -> pd.DataFrame:
    """Name each recording's material, or say why it is unknown.

    ``predict`` must always choose a class. This may abstain: for a dead channel, too few pulses,
    no clear winner or, with :class:`MaterialClassifier`, a recording unlike the training data.

    Parameters
    ----------
    model : fitted classifier
        Anything that takes recordings: a Pipeline, or a fitted search over one.
    X : batch of recordings
        What to identify.
    min_pulses : int, default=1
        The fewest pulses to answer from, if the model looks for pulses.
    min_probability : float, default=0.5
        What the best class must exceed.

    Returns
    -------
    DataFrame
        A row per recording: ``recording``, ``material``, ``reason``, ``best_guess`` and its
        ``probability``, ``n_pulses``, ``novelty``, and ``p(class)`` for every class. For a model
        that votes by pulse, ``votes(class)`` counts the pulses that chose each.

    Examples
    --------
    >>> from sklearn_pind import make_method
    >>> from sklearn_pind.datasets import make_pind_dataset, simulate_pind
    >>> data = make_pind_dataset(n_specimens=1, n_runs=1, duration=0.05)
    >>> model = make_method("material").fit(data.recordings, data.labels)
    >>> identify(model, [simulate_pind(None)[0]])[["material", "reason"]].values.tolist()
    [['unknown', 'no pulse was found']]
    """
    model = getattr(model, "best_estimator_", model)
    stages, rest = split_pipeline(model, lambda step: isinstance(step, SignalStage))
    first = stages[0] if stages else rest[0] if isinstance(rest, Pipeline) else rest
    recordings = as_recordings(X, getattr(first, "sample_rate", None))
    size = 1 if isinstance(recordings[0], LazyRecording) else len(recordings)
    rows = []
    for start in range(0, len(recordings), size):
        batch = as_batch(each.load() for each in recordings[start : start + size])
        for stage in stages:
            batch = np.ravel(stage.transform(batch))
        for recording, figures in zip(batch, _figures(rest, batch), strict=True):
            n_pulses = np.nan if recording.pulses is None else len(recording.pulses)
            doubts = {
                recording.silence: recording.is_silent,
                f"fewer than {min_pulses} pulses": n_pulses < min_pulses,
                "unlike the training data": figures["novelty"] > 0,
                "no material stands out": figures["probability"] <= min_probability,
            }
            reason = next((doubt for doubt, holds in doubts.items() if holds), "")
            answer = {"material": UNKNOWN if reason else figures["best_guess"], "reason": reason}
            if recording.is_silent:
                figures |= {"best_guess": None, "probability": np.nan, "novelty": np.nan}
            rows.append({"recording": recording.name, **answer, "n_pulses": n_pulses, **figures})
    return pd.DataFrame(rows).astype({"n_pulses": "Int64"})


def _figures(model: Any, batch: Any) -> list[dict[str, Any]]:
    novelty = np.full(len(batch), np.nan)
    if hasattr(model, "assess"):
        probabilities, novelty = model.assess(batch)
    else:
        probabilities = class_probabilities(model, batch)
    classes = model.classes_.tolist()
    rows = [
        {"best_guess": classes[row.argmax()], "probability": row.max(), "novelty": strange}
        | {f"p({name})": value for name, value in zip(classes, row, strict=True)}
        for row, strange in zip(probabilities, novelty, strict=True)
    ]
    if hasattr(model, "pulse_votes"):
        for row, votes in zip(rows, model.pulse_votes(batch), strict=True):
            counts = np.bincount(votes.argmax(axis=1), minlength=len(classes))
            row |= {f"votes({name})": count for name, count in zip(classes, counts, strict=True)}
    return rows
