"""Finding the noise in a recording, and how far it can be expected to stray."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .._typing import Floats, Indices, Mask
from ._jit import kernel

_BLOCK = 16  # Frames that are judged together, so that the choice does not bias the noise's spread.
_QUIETEST = 0.03  # The share of a recording that must be free of pulses.
_SAME_LEVEL = 3.0  # Blocks of one stationary noise differ by less than this.
_MAX_FRAMES = 1 << 14  # More add nothing to a median.
_MAX_SPREAD = 0.36  # That of the narrowest stationary noise. Anything wider is signal.
_ORDER = 8


class Gate(NamedTuple):
    """A pulse must rise above ``high``, and lasts while it is above ``low``."""

    low: float
    high: float


def quiet_frames(level: Floats, live: Mask) -> Indices:
    """Return the live frames that lie in the quietest stationary stretches of a recording."""
    frames = np.flatnonzero(live)
    size = int(np.clip(frames.size // 10, 1, _BLOCK))
    blocks = frames[: frames.size // size * size].reshape(-1, size)
    medians = np.sort(level[blocks])[:, size // 2]
    floor = np.sort(medians)[int(_QUIETEST * medians.size)]
    # The fewer frames behind a median, the more it wanders.
    quiet = blocks[medians <= _SAME_LEVEL ** ((_BLOCK / size) ** 0.25) * floor]
    return quiet[:: quiet.size // _MAX_FRAMES + 1].ravel()


def noise_gate(noise: Floats, white_spread: float, floor: float) -> Gate:
    """Return thresholds for a power-like statistic from its values on noise.

    The cube root of such a statistic is close to normal (Wilson and Hilferty, 1931). Its spread is
    read below the median, where no pulse can reach, and is at least that of white noise.
    ``floor`` is the least that the median may be.
    """
    lower, median = np.sort(noise)[[int(0.159 * noise.size), noise.size // 2]]
    spread = 1 - np.cbrt(lower / median) if median > floor else 0
    spread = min(max(spread, white_spread), _MAX_SPREAD)
    spread *= 1 + 2.5 / np.sqrt(noise.size)  # A few frames may well understate it.
    level = max(median, floor)
    return Gate(low=level * (1 + 2.5 * spread) ** 3, high=level * (1 + 7 * spread) ** 3)


def whitening_filter(noise: Floats) -> Floats:
    """Return the taps, oldest sample first, of the prediction-error filter of rows of noise."""
    order = min(_ORDER, noise.size // 256, noise.shape[1] // 4)
    lagged = sliding_window_view(noise, order + 1, axis=1).reshape(-1, order + 1)
    products = lagged.T @ lagged
    # A white floor 40 dB down keeps the filter from magnifying bands that hold nothing.
    products += (1e-4 * products[-1, -1] or 1.0) * np.eye(order + 1)
    return np.append(-np.linalg.solve(products[:-1, :-1], products[:-1, -1]), 1.0)


@kernel
def error_power(x: Floats, offset: float, taps: Floats, start: int, out: Floats) -> None:
    """Fill ``out`` with the squared prediction error of ``x - offset`` from sample ``start`` on."""
    order = taps.size - 1
    lead = min(max(order - start, 0), out.size)  # Too early to have a past to predict from.
    out[:] = 0
    rest = out[lead:]
    for lag in range(taps.size):
        past, tap = x[start + lead - order + lag :], taps[lag]
        for i in range(rest.size):
            rest[i] += tap * (past[i] - offset)
    for i in range(rest.size):
        rest[i] *= rest[i]


def quantisation_step(x: Floats) -> float:
    """Return the smallest change between neighbouring samples near the start of ``x``."""
    steps = np.abs(np.diff(x[: 1 << 13]))
    return float(steps[steps > 0].min()) if steps.any() else 0.0
