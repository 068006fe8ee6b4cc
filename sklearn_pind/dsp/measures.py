"""Measures of one signal that are more than a sum over it."""

import numpy as np
import pywt
from scipy import fft, special

from .._typing import Floats

_WAVELET_LEVELS = 10
_WAVELET_SAMPLES = 7168  # The least that ten levels of db4 need. Shorter signals get zeros added.


def autocorrelation_peak(x: Floats) -> float:
    """Return the greatest autocorrelation after its first zero crossing, over that at lag 0."""
    if not np.ptp(x):
        return 0.0
    size = fft.next_fast_len(2 * x.size, real=True)
    spectrum = fft.rfft(x - x.mean(), size)
    lags = fft.irfft(spectrum.real**2 + spectrum.imag**2, size)[: x.size]
    return max(lags[np.argmax(lags <= 0) :].max() / lags[0], 0.0)


def wavelet_product(x: Floats) -> float:
    """Return the greatest mean magnitude of the five finest details, times that of the next five."""
    padded = np.zeros(max(x.size, _WAVELET_SAMPLES))
    padded[: x.size] = x - x.mean() if np.ptp(x) else 0
    _, *details = pywt.wavedec(padded, "db4", level=_WAVELET_LEVELS)
    means = [np.abs(detail).sum() / x.size for detail in details]
    return max(means[:5]) * max(means[5:])


def power_entropy(magnitudes: Floats) -> float:
    """Return the entropy of the power spectrum over the most that it can be."""
    power = magnitudes**2
    if not power.any():
        return 0.0
    return special.entr(power / power.sum()).sum() / np.log(power.size)


def crossing_after_peak(x: Floats) -> float:
    """Return where ``x`` first changes sign after its peak, or its length if it never does."""
    peak = np.abs(x).argmax()
    beyond = peak + np.flatnonzero(x[peak:] * np.sign(x[peak]) < 0)
    if not beyond.size:
        return x.size
    at = beyond[0]
    return at - x[at] / (x[at] - x[at - 1])


def envelope(x: Floats) -> Floats:
    """Return the magnitude of the analytic signal of ``x - mean(x)``."""
    centred = x - x.mean()
    size = fft.next_fast_len(2 * x.size, real=True)  # Or an echo at one end shows at the other.
    return np.hypot(centred, fft.irfft(-1j * fft.rfft(centred, size), size)[: x.size])


def echo(x: Floats) -> tuple[float, float, float, float]:
    """Return the highest echo, the next, the highest's mean, and where the first strong one is."""
    if not np.ptp(x):
        return 0.0, 0.0, 0.0, 0.0
    level = envelope(x)
    top = level.argmax()
    strong = np.flatnonzero(np.diff(level >= level[top] / 2, prepend=False, append=False))
    start, stop = strong.reshape(-1, 2)[np.searchsorted(strong, top, side="right") // 2]
    width = stop - start  # The echo's skirts reach about this far again.
    others = np.delete(level, np.s_[max(start - width, 0) : stop + width])
    # A flaw's own echo comes before its repeats and before the shadow it casts on the back wall.
    first = np.arange(strong[0], strong[1])
    arrival = np.average(first, weights=level[first] - 0.499 * level[top])
    return level[top], others.max(initial=0), level[start:stop].mean(), arrival
