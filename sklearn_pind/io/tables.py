"""Finding the table in a text file: its encoding, its separator, and the line it starts on."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

from charset_normalizer import from_bytes

BLANKS = " "
SEPARATORS = ("\t", ";", "|", ",", BLANKS)
NUMBER = r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?"
GROUPED = r"[-+]?[1-9]\d{0,2},\d{3}"  # Its comma may mark thousands.

_HEAD_BYTES = 1 << 16
_HEAD_LINES = 600
_PROBE_ROWS = 50
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252"]
_is_number = re.compile(NUMBER, re.ASCII).fullmatch
_is_no_value = re.compile(r"(?i)[-+]?(nan|inf|infinity|∞)|#?n/?a|#\w+(/0)?[!?]").fullmatch

Row = list[str]


@dataclass(frozen=True)
class Layout:
    """How a numeric table is written. ``rows`` are the cells of the file's first lines."""

    encoding: str
    separator: str
    decimal: str
    rows: list[Row]
    start: int
    main_columns: list[int]

    @property
    def preamble(self) -> list[Row]:
        """The lines above the numbers, less the empty ones."""
        return [row for row in self.rows[: self.start] if any(row)]

    def numbers(self, column: int) -> list[float]:
        """Return the numbers that the first lines have in a column."""
        cells = (cell(row, column) for row in self.rows[self.start :])
        numbers = (to_number(text) for text in cells if _is_number(text))
        return [number for number in numbers if abs(number) < 1e150]


def read_head(path: Path, n_bytes: int) -> tuple[str, str]:
    """Return the whole lines within the start of a file, and its encoding."""
    with path.open("rb") as file:
        data, more = file.read(n_bytes), file.read(1)
    match = from_bytes(data, cp_isolation=_ENCODINGS).best()
    if match is None:
        raise ValueError("it is not text, or not in a known encoding; save it as UTF-8")
    text = str(match)
    end = max(text.rfind("\n"), text.rfind("\r"), 0) if more else None
    return text[:end], "utf_8_sig" if match.encoding == "utf_8" else match.encoding


def split_line(line: str, separator: str) -> Row:
    """Return the cells of one line."""
    if separator == BLANKS:
        line = re.sub(r"\s+", BLANKS, line.strip())
    if '"' not in line:
        return [text.strip() for text in line.split(separator)]
    return [
        text.strip()
        for text in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    ]


def cell(row: Row, column: int) -> str:
    """Return a cell, or nothing if the row is too short."""
    return row[column] if column < len(row) else ""


def to_number(text: str) -> float:
    """Read a number written with a decimal point or a decimal comma."""
    return float(text.replace(",", "."))


def find_layout(path: Path) -> Layout:
    """Work out the layout from the start of a file."""
    text, encoding = read_head(path, _HEAD_BYTES)
    lines = re.split(r"\r\n|\r|\n", text, maxsplit=_HEAD_LINES)[:_HEAD_LINES]
    numeric = [index for index, line in enumerate(lines) if re.search(r"\d", line)]
    # Late lines are past any preamble. Of those, the ones with fewest letters are no footer.
    late = [lines[index] for index in numeric[-_PROBE_ROWS:]]
    if not late:
        raise ValueError("it holds no table of numbers")
    letters = [len(re.findall(r"[^\W\deE]", line)) for line in late]
    probe = [line for line, count in zip(late, letters, strict=True) if count == min(letters)]
    separator = _separator(probe, lines)
    probed = [split_line(line, separator) for line in probe]
    main = [
        column
        for column in range(max(map(len, probed)))
        if 2 * sum(bool(_is_number(cell(row, column))) for row in probed) >= len(probed)
    ]
    if not main:
        raise ValueError(f"it holds no table of numbers; a line reads {probe[-1][:60]!r}")
    if separator == BLANKS and any(re.search(r"[^\W\d][,;]|[,;][^\W\d]", line) for line in probe):
        raise ValueError(f"its cells must be plain numbers; a line reads {probe[-1][:60]!r}")
    rows = [split_line(line, separator) for line in lines]
    start = _first_data_row(rows, main)
    cells = [cell(row, column) for row in rows[start:] for column in main]
    return Layout(encoding, separator, _decimal(cells), rows, start, main)


def _separator(probe: list[str], lines: list[str]) -> str:
    def merit(separator: str) -> tuple[float, bool]:
        rows = [split_line(line, separator) for line in probe]
        cells = [text for row in rows for text in row if text]
        share = sum(bool(_is_number(text)) for text in cells) / max(len(cells), 1)
        return share, len(rows[-1]) > 1

    best = max(SEPARATORS, key=merit)
    pair = re.compile(r"\s*[-+]?\d+(,\d+(?:[eE][-+]?\d+)?)?\s*").fullmatch
    if best != "," or not all(map(pair, probe)):
        return best
    # "12,5" is one number or two.
    values = [line.strip() for line in lines if pair(line)]
    if any(re.search(r"^-0,|,0\d", line) or "," not in line for line in values):
        return SEPARATORS[0]
    headings = [line for line in lines[: lines.index(probe[0])] if line.strip() and not pair(line)]
    if headings:
        return "," if len(split_line(headings[-1], ",")) == 2 else SEPARATORS[0]
    raise ValueError(f"{values[0]!r} may be two columns or one with a decimal comma; add a header")


def _first_data_row(rows: list[Row], main: list[int]) -> int:
    """Return the first row that is just numbers, or that leads such rows with notes beside it."""

    def has_numbers(row: Row) -> bool:
        cells = [text for column in main if (text := cell(row, column))]
        numbers = [bool(_is_number(text)) for text in cells]
        if not any(numbers):
            return bool(cells) and all(map(_is_no_value, cells))
        # A damaged first row must be refused with the rest, not dropped as a header.
        is_damaged = _is_no_value(cells[0]) or re.search(r"\d[^\w\s:/-]\d", cells[0])
        return numbers[0] or bool(is_damaged)

    plain = (i for i, row in enumerate(rows) if has_numbers(row) and not any(row[: main[0]]))
    start = next(plain, None)
    if start is not None and main[0] == 1:  # A word and a number above these are a note.
        return start
    if start is None:  # Every row starts with text, such as a date.
        start = max(i for i, row in enumerate(rows) if has_numbers(row))
    while start and (has_numbers(rows[start - 1]) or not any(rows[start - 1])):
        start -= 1
    return start


def _decimal(cells: list[str]) -> str:
    commas = [text for text in cells if "," in text and _is_number(text)]
    if not commas or any("." in text and _is_number(text) for text in cells):
        return "."
    if all(re.fullmatch(GROUPED, text) for text in commas) and any(
        re.fullmatch(r"[-+]?\d{2,3}", text) for text in cells
    ):
        raise ValueError(f"the comma in {commas[0]!r} may mark thousands; save it without grouping")
    return ","
