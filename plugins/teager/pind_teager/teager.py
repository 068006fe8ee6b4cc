"""A stage, a feature and a method built on the Teager-Kaiser energy operator."""

import numpy as np
from scipy.ndimage import uniform_filter1d
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler

from sklearn_pind import CompleteRowsClassifier, PINDFeaturizer, Recording
from sklearn_pind.base import SignalStage
from sklearn_pind.dsp import dual_threshold
from sklearn_pind.features import Signals
from sklearn_pind.preprocessing import with_pulses


def teager_kaiser(x: np.ndarray) -> np.ndarray:
    """Return ``x[n]**2 - x[n - 1] * x[n + 1]``, which is ``(A * sin(w))**2`` for a tone.

    Examples
    --------
    >>> teager_kaiser(np.array([0.0, 2, 0, -2, 0]))
    array([0., 4., 4., 4., 0.])
    """
    energy = np.zeros(x.size)
    energy[1:-1] = x[1:-1] ** 2 - x[:-2] * x[2:]
    return energy


class TeagerEndpointTransformer(SignalStage):
    """Find pulses where the smoothed Teager-Kaiser energy rises, and stitch them.

    Parameters
    ----------
    high, low : float, default=10 and 2
        A pulse rises above ``high`` times the median energy, and lasts while above ``low`` times.
    window : int, default=64
        Samples over which the energy is averaged.

    Examples
    --------
    >>> x = np.random.default_rng(0).standard_normal(5000)
    >>> x[2000:2200] += 20 * np.sin(np.arange(200))
    >>> len(TeagerEndpointTransformer().fit_transform([x])[0].pulses)
    1
    """

    def __init__(self, high: float = 10.0, low: float = 2.0, window: int = 64) -> None:
        self.high = high
        self.low = low
        self.window = window

    def process(self, recording: Recording) -> Recording:
        """Return the recording with only its pulses."""
        x = recording.samples - np.median(recording.samples)
        energy = uniform_filter1d(np.abs(teager_kaiser(x)), self.window)
        floor = np.median(energy)
        pulses = dual_threshold(energy > self.low * floor, energy > self.high * floor)
        return with_pulses(recording, pulses)


def teager_energy(signals: Signals) -> np.ndarray:
    """Return the mean Teager-Kaiser energy, in the signal's unit squared."""
    return signals.each(lambda x: teager_kaiser(x).mean())


def teager_forest() -> Pipeline:
    """Name a material from Teager-Kaiser pulses, by a random forest."""
    return Pipeline(
        [
            ("endpoints", TeagerEndpointTransformer()),
            ("features", PINDFeaturizer(["pulse14", "teager_energy"], if_silent="nan")),
            ("scale", MinMaxScaler()),
            ("classify", CompleteRowsClassifier(RandomForestClassifier(random_state=0))),
        ]
    )


teager_forest.param_grid = {"high": [6, 10, 20]}  # type: ignore[attr-defined]
