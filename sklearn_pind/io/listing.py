"""Which files a folder or a manifest stands for, and how each is to be read."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ..plugins.registry import entries
from ..recording import as_batch
from .manifest import filled, plain_number, read_manifest, sensor_columns
from .reading import explaining, open_recordings

# Anything else in a folder may be a device's recording, and so must be read or reported.
_NOT_RECORDINGS = {
    *(".db", ".docx", ".html", ".ini", ".jpeg", ".jpg", ".json", ".md", ".pdf", ".png", ".py"),
    *(".skops", ".svg", ".tdms_index", ".xlsx"),
}
_OWN_TABLES = (b"device,verdict,", b"run,device,verdict,", b"recording,", b"method,metric,")


class Entry(NamedTuple):
    """One device's file for each sensor (``""`` if there is just one), and how to read them.

    Examples
    --------
    >>> Entry({"": Path("relay.wav")}, {"channel": 0}).path.name
    'relay.wav'
    """

    paths: dict[str, Path]
    options: dict[str, Any]

    @property
    def path(self) -> Path:
        """The file of the first sensor."""
        return next(iter(self.paths.values()))

    def read(self, *, lazy: bool = False) -> Any:
        """Return the recordings as an object array or, for several sensors, a DataFrame."""
        columns = {
            sensor: as_batch(open_recordings(path, lazy=lazy, **self.options))
            for sensor, path in self.paths.items()
        }
        if len({len(column) for column in columns.values()}) > 1:
            raise ValueError(
                f"{self.path}: the sensors' files hold different numbers of recordings"
            )
        return columns[""] if "" in columns else pd.DataFrame(columns)


def list_entries(source: str | os.PathLike[str], **options: Any) -> list[Entry]:
    """List what a file, a folder or a manifest stands for, without reading any recording.

    A folder stands for the files under it in natural order, less hidden ones, pictures, documents,
    manifests and the tables that ``pind`` writes. ``options`` are for :func:`read_recording`.

    Examples
    --------
    >>> for name in ("relay10.wav", "relay9.wav", "notes.md"):
    ...     Path(name).touch()
    >>> [entry.path.name for entry in list_entries(".")]
    ['relay9.wav', 'relay10.wav']
    """
    source = Path(source)
    with explaining(source):
        if is_manifest(source):
            return manifest_entries(read_manifest(source), source.parent, options)
        files = find_files(source) if source.is_dir() else [source]
        if not files:
            raise ValueError("it holds no recordings")
        return [Entry({"": path}, options) for path in files]


def manifest_entries(table: pd.DataFrame, root: Path, options: dict[str, Any]) -> list[Entry]:
    """Return an entry for each row of a manifest."""
    files = {sensor: filled(table, name) for sensor, name in sensor_columns(list(table)).items()}
    found = []
    for line, row in table.to_dict("index").items():
        own: dict[str, Any] = {}
        if channel := row.get("channel"):
            own["channel"] = int(channel) if channel.isdecimal() else channel
        if rate := row.get("sample_rate"):
            own["sample_rate"] = plain_number(rate, line)
        paths = {sensor: _locate(root, names[line]) for sensor, names in files.items()}
        found.append(Entry(paths, options | own))
    return found


def find_files(folder: Path) -> list[Path]:
    """List the files under a folder that may be recordings."""

    def fail(error: OSError) -> None:
        raise ValueError(f"{error.filename} cannot be listed ({error.strerror})")

    def natural(path: Path) -> list[str]:
        return [re.sub(r"\d+", lambda run: run[0].zfill(20), part) for part in path.parts]

    found = []
    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith((".", "__"))]
        found += [Path(parent, name) for name in names if not name.startswith((".", "~$"))]
    return sorted(filter(_may_be_recording, found), key=natural)


def is_manifest(path: Path) -> bool:
    """Tell a list of files from a waveform, which may have the same suffix."""
    if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
        return path.suffix.lower() in (".xlsx", ".xlsm")
    try:
        table = read_manifest(path, head_only=True)
    except (ValueError, OSError):
        return False
    names = table[next(iter(sensor_columns(list(table)).values()))]
    return names.str.lower().str.endswith(tuple(entries("readers"))).mean() > 0.5


def _may_be_recording(path: Path) -> bool:
    if path.suffix.lower() in _NOT_RECORDINGS or is_manifest(path):
        return False
    if path.suffix.lower() != ".csv" or not os.access(path, os.R_OK):
        return True
    with path.open("rb") as file:
        return not file.read(32).startswith(_OWN_TABLES)


def _locate(root: Path, name: str) -> Path:
    """Find a file as Windows would: with either slash, and in any letter case."""
    path = root / (name if (root / name).exists() else name.replace("\\", "/"))
    if path.exists():
        return path
    found = Path(path.anchor)
    for part in path.relative_to(found).parts:
        others = found.iterdir() if found.is_dir() and not (found / part).exists() else ()
        alike = [each for each in others if each.name.casefold() == part.casefold()]
        found = alike[0] if len(alike) == 1 else found / part
    return found
