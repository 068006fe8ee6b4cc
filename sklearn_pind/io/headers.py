"""What the lines above a table say: its columns' names and units, its rate and its length."""

import re
from itertools import pairwise
from typing import NamedTuple
from unicodedata import normalize

from .tables import BLANKS, NUMBER, Layout, Row, cell, to_number
from .units import in_hertz, is_voltage, per_second

_STEP = (
    r"sampl(?:e|ing)[ _]?(?:interval|period)|time[ _]?(?:step|interval)|delta[ _]?[xt]|dt"
    r"|[xt]?[ _]?inc(?:rement)?|hresolution"
)
_RATE = r"(?:sampl(?:e|ing)|scan)[ _]?(?:rate|frequency|freq)|fs"
_LENGTH = r"record length|segmentsize"
_BRACKETED = re.compile(r"(.*?)\s*[(\[{]([^()\[\]{}]*)[)\]}]\W*")
_SUFFIXED = re.compile(r"(.+?)(?:\s+in\s+|\s*[/_,\s]\s*)([^\W\d_]+)")
_SCALED_UNIT = re.compile(r"(?i)(?<![a-z\d])(?<!\d )([mnuµμ]s|[muµμ]v)\b")


class Heading(NamedTuple):
    """A column's name and unit. Either may be empty."""

    name: str = ""
    unit: str = ""


def headings(layout: Layout) -> dict[int, Heading]:
    """Read the row of names, and any row of units under it."""
    rows = [[normalize("NFKC", text) for text in row] for row in layout.preamble[-2:]]
    if layout.separator == BLANKS:
        rows = [_rejoined(row, layout.main_columns[-1] + 1) for row in rows]
    units: Row = []
    is_note = layout.main_columns == [1] and not cell(layout.rows[layout.start], 0)
    if rows and not is_note and _is_unit_row(rows[-1], layout.main_columns):
        units = rows.pop()
    names = rows[-1] if rows and _is_name_row(rows[-1], layout) else []
    if rows and not names and not units and (unit := _SCALED_UNIT.search(" ".join(rows[-1]))):
        raise ValueError(f"its header has the unit {unit[0]!r}, but does not match the columns")
    found = {}
    for column in range(max(len(names), len(units))):
        name, own = _name_and_unit(cell(names, column).lstrip("#% "))
        found[column] = Heading(name, own or cell(units, column).strip("()[] "))
    return found


def stated_unit(layout: Layout, column: int, *, of_time: bool) -> str:
    """Return the unit that a line such as "Vertical Units, mV" gives a column."""
    axis = "(horizontal|time|x|h)" if of_time else "(vertical|signal|y|v)?"
    for row in _notes(layout):
        key, *rest = re.split(r"\s*[:=]\s*", row[0].lstrip("#% "), maxsplit=1)
        if re.fullmatch(axis + r"[ _]?units?([ _]label)?", key, re.IGNORECASE):
            values = [text for text in [*rest, *row[1:]] if text]
            per_column = len(values) > 1 and cell(row, column)
            return per_column or cell(values, 0)
    return ""


def stated_rate(layout: Layout) -> float | None:
    """Return the rate, in Hz, that the notes give as a rate or as a step."""
    for value, unit in _statements(layout, _STEP):
        if value > 0 and (factor := per_second(unit or "s")):
            return factor / value
    for value, unit in _statements(layout, _RATE):
        if value > 0 and (factor := in_hertz(unit or "Hz")):
            return value * factor
    return None


def stated_length(layout: Layout) -> int:
    """Return the number of samples that the notes promise, or 0."""
    return next((int(value) for value, unit in _statements(layout, _LENGTH) if value < 1e12), 0)


def states_scale(layout: Layout) -> bool:
    """Tell whether the notes give the volts per division."""
    return bool(_statements(layout, r"vertical scale|volts?[ /]?div"))


def _notes(layout: Layout) -> list[Row]:
    """Return the preamble, and any notes beside the first numbers."""
    beside = (row[: layout.main_columns[0]] for row in layout.rows[layout.start :][:50])
    return [*layout.preamble, *filter(any, beside)]


def _statements(layout: Layout, keys: str) -> list[tuple[float, str]]:
    """Return the number and unit that follow each key, or stand under it."""
    notes = _notes(layout)
    # Cells are kept apart, so that a separating comma is not read as a decimal one.
    joint = BLANKS if layout.separator == BLANKS else "\t"
    lines = [joint.join(row) for row in notes]
    for above, below in pairwise(notes):
        lines += [f"{key}\t{cell(below, i)}" for i, key in enumerate(above) if i]
    pattern = re.compile(
        rf"(?:^|[\t#%;]|(?<=\d) )\s*(?:{keys})\s*(?:[(\[]([^)\]]*)[)\]])?[\s:=]*({NUMBER})"
        r"(?![\d.,]?\d|:)[ \t]?([^\W\d][\w/]*)?",
        re.IGNORECASE,
    )
    matches = filter(None, map(pattern.search, lines))
    return [(to_number(match[2]), match[1] or match[3] or "") for match in matches]


def _is_unit(text: str) -> bool:
    return bool(per_second(text)) or is_voltage(text) or text.lower() == "sequence"


def _is_unit_row(row: Row, columns: list[int]) -> bool:
    cells = [text for column in columns if (text := cell(row, column))]
    return any(map(_is_unit, cells)) or (bool(cells) and all(text[0] in "([" for text in cells))


def _is_name_row(row: Row, layout: Layout) -> bool:
    if layout.separator == BLANKS and len(row) != layout.main_columns[-1] + 1:
        return False
    # The first name may be missing, as it is over an index.
    cells = [cell(row, column) for column in layout.main_columns]
    return all(cells[1:]) and bool(cells[-1]) and not re.search(r"[:=]\s", cells[0])


def _rejoined(row: Row, width: int) -> Row:
    """Mend a header that was split at every blank, such as "Time (s) Channel A (V)"."""
    text = " ".join(row).lstrip("#% ")
    for pattern in (r"\S+", r"\S+(?: [(\[][^)\]]*[)\]])?", r"\S.*?[)\]]"):
        if len(cells := re.findall(pattern, text)) == width:
            return cells
    return row


def _name_and_unit(text: str) -> tuple[str, str]:
    if match := _BRACKETED.fullmatch(text):
        return match[1], match[2]
    if (match := _SUFFIXED.fullmatch(text)) and _is_unit(match[2]):
        return match[1], match[2]
    if match := re.fullmatch(r"(?i)(time)(\w+)", text):
        return (match[1], match[2]) if per_second(match[2]) else (text, "")
    return text, ""
