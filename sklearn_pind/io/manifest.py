"""Manifests: tables that give each file its label and its group."""

import csv
import io
import re
from pathlib import Path

import pandas as pd

from .tables import GROUPED, NUMBER, SEPARATORS, read_head, to_number

MAX_MANIFEST_BYTES = 10**8

_HEAD_BYTES = 1 << 12
_SYNONYMS = {"filename": "file", "file_name": "file", "path": "file", "samplerate": "sample_rate"}
_FILE_COLUMN = re.compile(r"file|file_(\w+)|(\w+)_file")


def read_manifest(path: Path, *, head_only: bool = False) -> pd.DataFrame:
    """Return a CSV or xlsx manifest as text, under plain headings, indexed by line number."""
    if (size := path.stat().st_size) > MAX_MANIFEST_BYTES and not head_only:
        raise ValueError(f"{size:,} bytes is past a manifest's limit of {MAX_MANIFEST_BYTES:,}")
    for rows in _readings(path, _HEAD_BYTES if head_only else size):
        is_narrow = all(sum(map(bool, row)) < 2 for row in rows)
        for position, row in enumerate(rows):
            names = [heading(text) for text in row]
            # A title such as "Relay file" is no header, if a fuller one follows.
            if sensor_columns(names) and (is_narrow or sum(map(bool, names)) > 1):
                return _table(names, rows[position + 1 :], first_line=position + 2)
    raise ValueError("no row has the heading 'file'; a manifest has the columns file, label, group")


def heading(text: str) -> str:
    """Return a column's name in lower case, with underscores."""
    name = re.sub(r"[\W_]+", "_", text.casefold()).strip("_")
    return _SYNONYMS.get(name, name)


def sensor_columns(names: list[str]) -> dict[str, str]:
    """Map each sensor to its column of files. A plain ``file`` column has the sensor ``""``."""
    if "file" in names:
        return {"": "file"}
    matches = filter(None, map(_FILE_COLUMN.fullmatch, names))
    return {match[1] or match[2]: match[0] for match in matches}


def filled(table: pd.DataFrame, column: str) -> pd.Series:
    """Return a column, refusing an empty cell."""
    if (empty := table[column] == "").any():
        raise ValueError(f"line {empty.idxmax()} has no {column}")
    return table[column]


def plain_number(text: str, line: int) -> float:
    """Read a number with a decimal point or comma, refusing one that could be read two ways."""
    if not re.fullmatch(NUMBER, text):
        raise ValueError(f"line {line} has {text!r} where a plain number belongs")
    if re.fullmatch(GROUPED, text):
        raise ValueError(f"on line {line}, the comma in {text!r} may mark thousands or decimals")
    return to_number(text)


def _readings(path: Path, n_bytes: int) -> list[list[list[str]]]:
    """Return the cells of each sheet, or of the text under each separator, widest first."""
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=str, keep_default_na=False)
        return [sheet.to_numpy().tolist() for sheet in sheets.values()]
    text, _ = read_head(path, n_bytes)
    try:
        readings = [
            list(csv.reader(io.StringIO(text, newline=None), delimiter=each, skipinitialspace=True))
            for each in SEPARATORS[:-1]
        ]
    except csv.Error as error:
        raise ValueError(f"it is not a table ({error})") from error
    return sorted(readings, key=lambda rows: -sum(len(row) > 1 for row in rows))


def _table(names: list[str], rows: list[list[str]], first_line: int) -> pd.DataFrame:
    if repeated := {name for name in names if name and names.count(name) > 1}:
        raise ValueError(f"it has two columns named {repeated.pop()!r}")
    records = {}
    for line, row in enumerate(rows, first_line):
        cells = [text.strip() for text in row]
        if any(cells[len(names) :]):
            raise ValueError(
                f"line {line} has more cells than the header; quote any separator in it"
            )
        if any(cells) and [heading(text) for text in cells] != names:
            records[line] = (cells + [""] * len(names))[: len(names)]
    if not records:
        raise ValueError("it lists no files")
    table = pd.DataFrame(list(records.values()), list(records), names, dtype=object)
    return table.drop(columns="", errors="ignore")
