"""Base classes for stages that take recordings. Plugins build on these too."""

from abc import ABCMeta, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import partial
from typing import Any, Literal, Self, get_args

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ._checks import check_choice, naming, same_rate
from ._parallel import Result, parallel_map
from ._typing import Array, Floats, Indices
from .recording import AnyRecording, LazyRecording, Recording, as_batch, as_recordings, is_table

IfSilent = Literal["zero", "nan", "raise"]

_SAMPLES_PER_CHUNK = 1 << 18


class RecordingEstimator(BaseEstimator):
    """An estimator whose ``X`` is a batch of recordings.

    A subclass may take ``sample_rate`` (in Hz, for bare arrays) and ``n_jobs`` as parameters.
    """

    sample_rate: float | None = None
    n_jobs: int | None = None
    _min_columns = 1

    def _admit(self, X: Any, *, reset: bool) -> list[AnyRecording]:
        """Pass ``X`` through the gate. Only a numeric table has a width to hold it to."""
        if reset:
            self.__dict__.pop("n_features_in_", None)
            self.__dict__.pop("feature_names_in_", None)
        if issparse(X) or is_table(X):
            least = self._min_columns if reset else 1
            X = validate_data(
                self, X, reset=reset, ensure_all_finite=False, ensure_min_features=least
            )
        return as_recordings(X, self.sample_rate)


class SignalStage(TransformerMixin, RecordingEstimator, metaclass=ABCMeta):
    """A transformer from recordings to recordings. A subclass writes :meth:`process`.

    Examples
    --------
    >>> from dataclasses import replace
    >>> class Rectifier(SignalStage):
    ...     def process(self, recording):
    ...         return replace(recording, samples=abs(recording.samples))
    >>> Rectifier().fit_transform([[1, -2], [-3]])[0].samples
    array([1., 2.])
    """

    @abstractmethod
    def process(self, recording: Recording) -> Recording:
        """Return the result for one recording. It must not depend on any other."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the recordings ``X``. Nothing is learned from them, and ``y`` is ignored."""
        self._admit(X, reset=True)
        return self

    def transform(self, X: Any) -> Array:
        """Return a 1-D object array with the processed form of each recording in ``X``."""
        recordings = self._admit(X, reset=False)
        # A lazy recording runs the stage later, by when its parameters may have been changed.
        stage = copy(self)
        if len(recordings) > 1:
            stage.n_jobs = 1  # The workers go to the recordings; one alone may share them out.
        if all(isinstance(recording, LazyRecording) for recording in recordings):
            return as_batch(map(stage._apply, recordings))
        return as_batch(parallel_map(stage._apply, recordings, self.n_jobs, type(self).__name__))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the name of the one output column, ``["recording"]``."""
        return np.array(["recording"], dtype=object)

    def _apply(self, recording: AnyRecording) -> AnyRecording:
        if isinstance(recording, LazyRecording):
            return recording.then(self.process)
        with naming(recording.name):
            return self.process(recording)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.transformer_tags.preserves_dtype = []
        return tags


class Featurizer(TransformerMixin, RecordingEstimator, metaclass=ABCMeta):
    """A transformer from recordings to a table with one row each.

    A subclass writes :meth:`measure` and :meth:`column_names`. Features change with the sample
    rate, so a fitted featurizer refuses a rate that it was not fitted on.

    Attributes
    ----------
    sample_rates_ : list of float or None
        The rates seen in ``fit``, in Hz.

    Examples
    --------
    >>> class Length(Featurizer):
    ...     def measure(self, recordings):
    ...         return [[recording.duration] for recording in recordings]
    ...     def column_names(self):
    ...         return ["length"]
    >>> Length().fit_transform([Recording([1, 2, 3], 10)])
    array([[0.3]])
    """

    @abstractmethod
    def measure(self, recordings: Sequence[Recording]) -> Floats:
        """Return one row for each recording. A row must not depend on the other recordings."""

    @abstractmethod
    def column_names(self) -> Sequence[str]:
        """Return the name of each column."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Note the sample rates of the recordings ``X``. ``y`` is ignored."""
        self.column_names()  # Refuses bad parameters now rather than at transform.
        recordings = self._admit(X, reset=True)
        self.sample_rates_ = list(dict.fromkeys(each.load().sample_rate for each in recordings))
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        """Fit and transform in one pass, so that a lazy recording is loaded once."""
        rows, rates = measure_in_chunks(self.measure, self._admit(X, reset=True), self.n_jobs)
        self.sample_rates_ = list(dict.fromkeys(rates))
        return np.array(rows, dtype=float)

    def transform(self, X: Any) -> Floats:
        """Return the features of the recordings ``X``, shaped (n_recordings, n_features)."""
        check_is_fitted(self)
        recordings = self._admit(X, reset=False)
        rows, rates = measure_in_chunks(self.measure, recordings, self.n_jobs)
        check_rates(recordings, rates, self.sample_rates_)
        return np.array(rows, dtype=float)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the column names."""
        return np.array(self.column_names(), dtype=object)


def blank_table(
    recordings: Sequence[Recording], n_columns: int, if_silent: IfSilent
) -> tuple[Floats, list[int]]:
    """Return a table that holds the result for silent recordings, and the rows left to measure."""
    check_choice("if_silent", if_silent, get_args(IfSilent))
    table = np.full((len(recordings), n_columns), 0.0 if if_silent == "zero" else np.nan)
    if if_silent == "zero":  # A dead channel is measured: a constant still has a mean.
        return table, [
            i for i, each in enumerate(recordings) if each.pulses is None or each.pulses.size
        ]
    for recording in recordings if if_silent == "raise" else ():
        if recording.is_silent:
            raise ValueError(f"{recording.name}: {recording.silence}")
    return table, [row for row, each in enumerate(recordings) if not each.is_silent]


def measure_in_chunks(
    measure: Callable[[list[Recording]], Iterable[Result]],
    recordings: Sequence[AnyRecording],
    n_jobs: int | None,
) -> tuple[list[Result], list[float | None]]:
    """Return what ``measure`` gives for each recording, and each one's sample rate.

    Short recordings are passed together, sorted by length. A lazy one is loaded by its worker and
    then let go.
    """
    sizes = np.array([_size(recording) for recording in recordings])
    order = np.argsort(sizes, kind="stable")
    groups = np.split(order, _chunk_starts(sizes[order]))
    chunks = [[recordings[index] for index in group.tolist()] for group in groups]
    parts = parallel_map(partial(_measure_chunk, measure), chunks, n_jobs, "Measuring")
    results = [result for some, _ in parts for result in some]
    rates = [rate for _, some in parts for rate in some]
    back = np.argsort(order).tolist()
    return [results[index] for index in back], [rates[index] for index in back]


def check_rates(
    recordings: Sequence[AnyRecording],
    rates: Sequence[float | None],
    fitted: Sequence[float | None],
) -> None:
    """Refuse a recording whose sample rate is none of those that a model was fitted on."""
    for rate in dict.fromkeys(rates):
        if not any(same_rate(rate, known) for known in fitted):
            found, *known = (f"{each:.10g} Hz" if each else "unstated" for each in (rate, *fitted))
            raise ValueError(
                f"{recordings[rates.index(rate)].name}: the sample rate is {found}, "
                f"but the model was fitted on {' and '.join(known)}"
            )


def _measure_chunk(
    measure: Callable[[list[Recording]], Iterable[Result]], chunk: list[AnyRecording]
) -> tuple[list[Result], list[float | None]]:
    loaded = [recording.load() for recording in chunk]
    results = list(measure(loaded))
    if len(results) != len(loaded):
        raise ValueError(f"{len(loaded)} recordings were measured, and gave {len(results)} rows")
    return results, [each.sample_rate for each in loaded]


def _size(recording: AnyRecording) -> int:
    """Return the length, or for a lazy recording a length that fills a chunk by itself."""
    return recording.samples.size if isinstance(recording, Recording) else _SAMPLES_PER_CHUNK


def _chunk_starts(sizes: Indices) -> Indices:
    """Return where each chunk but the first starts. Short recordings share the cost of a call."""
    chunk_of = (np.cumsum(sizes) - sizes) // _SAMPLES_PER_CHUNK
    return np.flatnonzero(np.diff(chunk_of)) + 1
