"""What all readers share: finding columns, reading them, and making a sound Trace of the result."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from zfd.core.arrays import Array
from zfd.core.errors import ZfdError
from zfd.core.trace import Trace
from zfd.core.words import UNITS_S
from zfd.formats.tables.numbers import decimal_mark, read_numbers
from zfd.formats.tables.sheets import Sheet, TextSheet

MAX_POSITIONS = 100_000_000
MAX_FRAME = 10**10
MAX_COORDINATE = 1e6
CM_PER_UNIT = {"mm": 0.1, "cm": 1.0, "m": 100.0, "in": 2.54, "inch": 2.54}
CM_PER_UNIT |= dict.fromkeys(("um", "\N{MICRO SIGN}m", "\N{GREEK SMALL LETTER MU}m"), 1e-4)
SECONDS_PER_UNIT = UNITS_S | {"": 1, "seconds": 1}
PIXELS = ("", "px", "pixel", "pixels")
UNIT = r"[ _](?P<suffix>px|[\u03bcumc]?m|m?s|sec|min)| ?[(\[](?P<bracketed>[^()]*)[)\]]"
REPEATS_NOTE = "Where a frame or time was repeated, its first sample was kept."
PLACEHOLDER = r"(subject|individual|ind|animal|track|id)?[ _]*\d*"
"""What a tool calls an animal that nobody named. It is another fish in each trial."""


class Part(NamedTuple):
    """A trace, or one `animal` of it: the parts of one `trial` in one folder are joined."""

    trace: Trace
    trial: tuple[str, ...] | None = None
    animal: str = ""
    sheet: str = ""


class Header(NamedTuple):
    """A sheet's row of column names, in lower case."""

    sheet: Sheet
    row: int
    names: list[str]

    def find(self, *names: str) -> int | None:
        """Return the column that has the first of these names."""
        for name in filter(self.names.__contains__, names):
            if self.names.count(name) > 1:
                raise ZfdError(f"two columns are named {name!r}")
            return self.names.index(name)
        return None

    def need(self, *names: str) -> int:
        """Return the column that has the first of these names, or refuse the sheet."""
        if (column := self.find(*names)) is None:
            raise ZfdError(f"it has no column {names[0]!r}")
        return column

    def measure(self, pattern: str) -> tuple[int, str] | None:
        """Return the column whose name matches, and the unit that follows it: x_mm, X (mm)."""
        for name in self.names:
            if found := re.fullmatch(rf"(?:{pattern})(?:{UNIT})?", name):
                return self.need(name), found["suffix"] or found["bracketed"] or ""
        return None

    def cells(self, columns: Sequence[int], skip: int = 0) -> list[pa.Array]:
        """Read columns as text, from `skip` rows below the header."""
        return self.sheet.columns(self._body(skip), columns)

    def _body(self, skip: int) -> int:
        for number, row in enumerate(self.sheet.head[self.row :], self.row + 1):
            if any(row[len(self.names) :]):
                raise ZfdError(
                    f"row {number} has more cells than the header; is a comma both the separator"
                    " and the decimal mark?"
                )
        return self.row + 1 + skip

    def numbers(self, columns: Sequence[int], skip: int = 0) -> Array:
        """Read columns as numbers, of shape (rows, columns)."""
        if isinstance(self.sheet, TextSheet) and (
            read := self.sheet.typed_columns(self._body(skip), columns, pa.float64())
        ):
            return np.array([column.to_numpy() for column in read]).T
        return self.convert(self.cells(columns, skip), columns, skip)

    def convert(self, cells: list[pa.Array], columns: Sequence[int], skip: int = 0) -> Array:
        """Turn the text of these columns into numbers."""
        mark, titles = decimal_mark(pa.concat_arrays(cells)), self.sheet.head[self.row]
        return np.array(
            [
                read_numbers(text, titles[at] or f"column {at + 1}", mark, self.row + skip + 2)
                for text, at in zip(cells, columns, strict=True)
            ]
        ).T


def find_header(sheet: Sheet, *patterns: str) -> Header | None:
    """Return the first row in which each pattern matches a whole cell."""
    wanted = list(map(re.compile, patterns))
    for row, cells in enumerate(sheet.head):
        if not re.search("[a-df-z]", "".join(cells), re.IGNORECASE):  # only numbers
            continue
        names = [" ".join(unicodedata.normalize("NFKC", cell).lower().split()) for cell in cells]
        if all(any(map(pattern.fullmatch, names)) for pattern in wanted):
            return Header(sheet, row, names)
    return None


def cm_per(unit: str) -> float:
    """Return the centimetres in a unit of length."""
    if unit.lower() not in CM_PER_UNIT:
        raise ZfdError(f"positions are in {unit!r}, which is no unit of length that zfd knows")
    return CM_PER_UNIT[unit.lower()]


def seconds_per(unit: str) -> float:
    """Return the seconds in a unit of time."""
    if unit.lower() not in SECONDS_PER_UNIT:
        raise ZfdError(f"times are in {unit!r}, which is no unit of time that zfd knows")
    return SECONDS_PER_UNIT[unit.lower()]


def count_frames(clock: Array) -> Array:
    """Number the rows that have a time, for a file that does not."""
    return np.cumsum(np.isfinite(clock)) - 1


def safe_name(text: str) -> str | None:
    """Return another tool's name as one of zfd's, which no spreadsheet takes for a formula."""
    name = re.sub(r"[^\w .()+-]", "_", " ".join(text.split()))
    return re.sub(r"^[\W_]+", "", name)[:64] or None


def animal_name(text: str) -> str | None:
    """Return the name that someone gave an animal, if anyone did."""
    return None if re.fullmatch(PLACEHOLDER, text, re.IGNORECASE) else safe_name(text)


def check_size(samples: int, animals: int) -> None:
    """Refuse a trace that would not fit in memory."""
    if samples * animals > MAX_POSITIONS:
        raise ZfdError(f"at most {MAX_POSITIONS:,} positions can be read at once")


def checked(trace: Trace) -> Trace:
    """Drop empty rows and repeats of a frame or time, and refuse what no tracker writes."""
    check_size(*trace.x.shape)
    seen = np.isfinite(trace.x) & np.isfinite(trace.y)
    kept = np.ones(len(seen), bool)
    clocks = {"frame": trace.frames} | ({} if trace.times_s is None else {"time": trace.times_s})
    for what, clock in clocks.items():
        kept &= np.isfinite(clock)
        if (lost := seen.any(axis=1) & ~kept).any():
            raise ZfdError(f"sample {lost.argmax() + 1} has a position but no {what}")
    rows = np.flatnonzero(kept)
    if not len(rows):
        raise ZfdError("it holds no samples")
    for what, clock in clocks.items():
        values = clock[rows]
        steps = np.diff(values, prepend=-np.inf)
        if (steps < 0).any():
            before, after = values[(steps < 0).argmax() - 1 :][:2]
            raise ZfdError(f"the {what} goes back from {before:g} to {after:g}; is it two trials?")
        if values[0] < 0 or values[-1] > MAX_FRAME:
            raise ZfdError(f"a {what} must lie between 0 and {MAX_FRAME:,}")
        rows = rows[steps > 0]
    frames = trace.frames[rows].astype(np.int64)
    if (frames != trace.frames[rows]).any():
        raise ZfdError("a frame number is not a whole number")
    x, y = (np.where(seen, values, np.nan)[rows] for values in (trace.x, trace.y))
    if (np.abs(x) > MAX_COORDINATE).any() or (np.abs(y) > MAX_COORDINATE).any():
        raise ZfdError(f"a position lies beyond {MAX_COORDINATE:,.0f} {trace.unit}")
    repeats = int(kept.sum()) - len(rows)
    return replace(
        trace,
        frames=frames,
        times_s=None if trace.times_s is None else trace.times_s[rows],
        x=x,
        y=y,
        notes=trace.notes + (REPEATS_NOTE,) * bool(repeats),
    )
