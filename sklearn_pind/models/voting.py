"""Learning from single pulses, and answering once per recording."""

from typing import Any, Self

import numpy as np
from sklearn.base import MetaEstimatorMixin, clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import check_is_fitted

from .._fitting import final_step, fit_params, fit_with
from .._typing import Floats, Indices, Seed
from ..base import Featurizer, RecordingEstimator, check_rates, measure_in_chunks
from ..features.featurizer import PINDFeaturizer
from ..recording import Recording
from ._base import ProbabilisticClassifier, class_probabilities


class PulseVotingClassifier(ProbabilisticClassifier, MetaEstimatorMixin, RecordingEstimator):
    """Classify each pulse, and give each recording the mean of its pulses' probabilities.

    Because ``X`` stays one recording per row, no split can put a recording's pulses on both sides.
    A recording with no pulse, or a dead one, gets equal probabilities. One in which no pulses
    were sought counts as a single pulse.

    Parameters
    ----------
    estimator : classifier, optional
        Takes one row per pulse. A random forest on min-max scaled features by default.
    featurizer : Featurizer, optional
        Measures a pulse; ``PINDFeaturizer("pulse14")`` by default.
    class_weight : "balanced" or dict, optional
        Weights of the classes. ``"balanced"`` evens out their numbers of pulses.
    random_state : int, RandomState or None, default=0
        Seed of the default forest.
    sample_rate : float, optional
        The rate of bare arrays, in Hz.
    n_jobs : int, optional
        Workers that measure the pulses.

    Attributes
    ----------
    estimator_ : classifier
        The fitted copy.
    sample_rates_ : list of float or None
        The rates seen in ``fit``, in Hz. Any other is refused.

    Examples
    --------
    >>> t = np.arange(200)
    >>> low, high = (Recording(np.sin(w * t), pulses=[[0, 90], [90, 200]]) for w in (0.2, 2))
    >>> model = PulseVotingClassifier().fit([low, high], ["epoxy", "copper"])
    >>> model.predict([high]).tolist(), model.pulse_votes([high])[0].shape
    (['copper'], (2, 2))
    """

    _min_columns = 2  # One sample is a dead channel.

    def __init__(
        self,
        estimator: Any = None,
        featurizer: Featurizer | None = None,
        *,
        class_weight: Any = None,
        random_state: Seed = 0,
        sample_rate: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.featurizer = featurizer
        self.class_weight = class_weight
        self.random_state = random_state
        self.sample_rate = sample_rate
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Train on the pulses of the recordings ``X``.

        Each pulse takes its recording's label, weight and group. Without ``groups``, each
        recording is a group, so that no inner cross-validation splits one either.
        """
        recordings = self._admit(X, reset=True)
        codes = self._learn_classes(y)
        weights = np.ones(len(codes)) if sample_weight is None else np.asarray(sample_weight, float)
        check_consistent_length(recordings, codes, weights, groups)
        if weights.ndim != 1 or not weights.any():
            raise ValueError("sample_weight must be one weight per recording, and not all zero")
        self.featurizer_ = clone(self.featurizer or PINDFeaturizer("pulse14"))
        tables, rates = measure_in_chunks(self._measure, recordings, self.n_jobs)
        self.sample_rates_ = list(dict.fromkeys(rates))
        owners = _owners(tables)
        self._check_every_class(codes[owners], "a pulse")

        forest = make_pipeline(
            MinMaxScaler(), RandomForestClassifier(random_state=self.random_state)
        )
        estimator = forest if self.estimator is None else clone(self.estimator)
        labels = self.classes_[codes[owners]]
        pulse_weights = None
        if sample_weight is not None or self.class_weight is not None:
            if not fit_params(final_step(estimator), sample_weight=weights):
                raise ValueError(f"{type(final_step(estimator)).__name__} does not take weights")
            pulse_weights = weights[owners] * compute_sample_weight(self.class_weight, labels)
        self.estimator_ = fit_with(
            estimator,
            np.vstack(tables),
            labels,
            sample_weight=pulse_weights,
            groups=owners if groups is None else np.asarray(groups)[owners],
        )
        return self

    def pulse_votes(self, X: Any) -> list[Floats]:
        """Return, for each recording in ``X``, probabilities shaped (n_pulses, n_classes)."""
        check_is_fitted(self)
        recordings = self._admit(X, reset=False)
        tables, rates = measure_in_chunks(self._measure, recordings, self.n_jobs)
        check_rates(recordings, rates, self.sample_rates_)
        rows = np.vstack(tables)
        votes = class_probabilities(self.estimator_, rows) if len(rows) else self._undecided(0)
        return np.split(votes, np.cumsum([len(table) for table in tables])[:-1])

    def predict_proba(self, X: Any) -> Floats:
        """Return the probability of each of ``classes_`` for each recording in ``X``."""
        votes = self.pulse_votes(X)
        return np.array(
            [(each if len(each) else self._undecided(1)).mean(axis=0) for each in votes]
        )

    def _measure(self, recordings: list[Recording]) -> list[Floats]:
        pulses = [[] if each.is_silent else each.split() for each in recordings]
        flat = [pulse for some in pulses for pulse in some]
        rows, _ = measure_in_chunks(self.featurizer_.measure, flat, 1)
        table = np.reshape(rows, (len(flat), len(self.featurizer_.column_names())))
        return np.split(table, np.cumsum([len(some) for some in pulses])[:-1])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # On the checks' rows of two samples.
        return tags


def _owners(tables: list[Floats]) -> Indices:
    return np.repeat(np.arange(len(tables)), [len(table) for table in tables])
