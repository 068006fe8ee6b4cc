"""One spectrum for each of a recording's time scales."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from .._checks import check_choice, check_count, naming
from .._typing import Floats, Seed
from ..base import Featurizer
from ..dsp.frames import frame_starts, mean_power
from ..preprocessing.modes import Cache, decompose
from ..recording import Recording

_FLOOR = 1e-7  # Of the recording's variance. A mode has next to nothing far from its own band.


class MultiScaleSpectrum(Featurizer):
    """Decompose each recording into modes, and give the power spectrum of each.

    Bin ``k`` is Welch's estimate at ``k * rate / (2 * n_bins)`` Hz, as ``10 * log10(power)`` in dB
    re the signal's unit squared. Column ``"mode2_bin17"`` is bin 17 of the scale ``"mode2"``. For
    several channels, give each its own stage in a ColumnTransformer, which adds its name in front.

    Parameters
    ----------
    n_modes : int, default=4
        Scales. The last also holds everything slower.
    n_bins : int, default=256
        Bins in each spectrum. A recording needs at least twice as many samples.
    algorithm : {"emd", "eemd", "ceemdan"}, default="emd"
        The decomposition.
    n_trials : int, default=100
        Noisy copies, for the last two.
    random_state : int, RandomState or None, default=0
        Seed of their noise.
    sample_rate : float, optional
        The rate of bare arrays, in Hz.
    n_jobs : int, optional
        Workers.
    memory : path or joblib.Memory, optional
        Where to keep each recording's modes.

    Examples
    --------
    >>> x = np.sin(np.pi / 2 * np.arange(400)) + np.sin(np.pi / 8 * np.arange(400))
    >>> stage = MultiScaleSpectrum(n_modes=2, n_bins=8).set_output(transform="pandas")
    >>> sorted(stage.fit_transform([x]).iloc[0].nlargest(2).index)
    ['mode1_bin4', 'mode2_bin1']
    """

    def __init__(
        self,
        n_modes: int = 4,
        *,
        n_bins: int = 256,
        algorithm: Literal["emd", "eemd", "ceemdan"] = "emd",
        n_trials: int = 100,
        random_state: Seed = 0,
        sample_rate: float | None = None,
        n_jobs: int | None = None,
        memory: Cache = None,
    ) -> None:
        self.n_modes = n_modes
        self.n_bins = n_bins
        self.algorithm = algorithm
        self.n_trials = n_trials
        self.random_state = random_state
        self.sample_rate = sample_rate
        self.n_jobs = n_jobs
        self.memory = memory

    def column_names(self) -> list[str]:
        """Return the name of each bin, scale by scale."""
        check_count("n_modes", self.n_modes, low=2)
        check_count("n_bins", self.n_bins)
        return [f"mode{m + 1}_bin{k + 1}" for m in range(self.n_modes) for k in range(self.n_bins)]

    def measure(self, recordings: Sequence[Recording]) -> Floats:
        """Return the spectra of each recording, side by side."""
        check_choice("algorithm", self.algorithm, ("emd", "eemd", "ceemdan"))
        table = np.empty((len(recordings), len(self.column_names())))
        for row, recording in zip(table, recordings, strict=True):
            with naming(recording.name):
                row[:] = self._spectra(recording).ravel()
        return table

    def _spectra(self, recording: Recording) -> Floats:
        if recording.is_silent:
            raise ValueError(recording.silence)
        x, length = recording.stitched(), 2 * self.n_bins
        if x.size < length:
            raise ValueError(f"it has {x.size} samples; n_bins={self.n_bins} needs {length}")
        noise = {"n_trials": self.n_trials, "random_state": self.random_state}
        settings = {"n_modes": self.n_modes - 1, **({} if self.algorithm == "emd" else noise)}
        scales = decompose(x, self.algorithm, memory=self.memory, **settings)
        starts, size = frame_starts(x.size, length, self.n_bins), x.std()
        powers = np.array([mean_power(scale, starts, length, size)[1:] for scale in scales])
        return 10 * np.log10(powers + _FLOOR) + 20 * np.log10(size)
