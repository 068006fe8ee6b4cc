"""The readers, each on its format's own library."""

from functools import partial
from pathlib import Path

import numpy as np

from sklearn_pind import Recording
from sklearn_pind.io import FileFormat, Trace

_LENGTH_STEP = 256 * 8  # Bytes. Mistras waveforms are set in multiples of this many samples.


def read_vallen(path: Path, form: FileFormat) -> list[Trace]:
    """List the hits in a Vallen transient database, in order of time."""
    from vallenae.io import TraDatabase

    with TraDatabase(str(path)) as database:
        return [
            Trace(f"channel {hit.channel}", partial(Recording, hit.data, hit.samplerate))
            for hit in database.iread()
        ]


def read_mistras(path: Path, form: FileFormat) -> list[Trace]:
    """List the waveforms in a Mistras AEwin file, in order of time."""
    from MistrasDTA import read_bin

    _check_messages(path)
    _, hits = read_bin(str(path))
    return [
        Trace(f"channel {hit['CH']}", partial(_waveform, hit["WAVEFORM"], float(hit["SRATE"])))
        for hit in hits
    ]


def _waveform(data: bytes, rate: float) -> Recording:
    # The library keeps waveforms as NumPy strings, which lose their trailing zeros.
    size = -(-max(len(data), 1) // _LENGTH_STEP) * _LENGTH_STEP
    return Recording(np.frombuffer(data.ljust(size, b"\0")), rate)


def _check_messages(path: Path) -> None:
    """Refuse a file that ends inside a message, of which the library would read a part."""
    size, position = path.stat().st_size, 0
    with path.open("rb") as file:
        while position < size:
            file.seek(position)
            position += 2 + int.from_bytes(file.read(2), "little")
    if position != size:
        raise ValueError("it is cut short, or is not a Mistras file")
