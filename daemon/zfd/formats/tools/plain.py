"""Tables with a frame or a time, x and y, and a row for each animal: zfd's export is one."""

from collections import Counter
from unicodedata import normalize

import numpy as np
import pyarrow as pa
from natsort import natsorted

from zfd.core.arrays import Array
from zfd.core.errors import ZfdError
from zfd.core.trace import Trace
from zfd.formats.tables.numbers import split_clock
from zfd.formats.tables.sheets import Sheet
from zfd.formats.tools.samples import (
    PIXELS,
    REPEATS_NOTE,
    UNIT,
    Header,
    Part,
    animal_name,
    check_size,
    cm_per,
    find_header,
    safe_name,
    seconds_per,
)

TIME = "time|t|seconds"
TRACK = "track", "track_id", "id", "particle"
ANIMAL = "fish", "individual", "animal", "subject"
MAX_REPEATED = 0.01
"""A clock may stumble. If more of the rows share their moment, they are of other animals."""
UNIX_S = 1e8
"""A first time above this is a date, not the time since the start."""


def read_sheet(sheet: Sheet, name: str) -> list[Part]:
    """Read a table as one trace for each of its arenas."""
    header = find_header(sheet, f"frame|({TIME})({UNIT})?", f"[xy]({UNIT})?")
    if header is None:
        return []
    own = {"track", "x_px", "time_s"} <= set(header.names)
    return read_table(header, name, "zfd" if own else "a table of positions", "x", "y")


def read_table(header: Header, name: str, tool: str, x_name: str, y_name: str) -> list[Part]:
    """Read the columns whose names match these patterns. With no unit they are in pixels."""
    x, y, time = map(header.measure, (x_name, y_name, TIME))
    if x is None or y is None:
        raise ZfdError(f"it has no column for {'y' if x else 'x'}")
    wanted = {
        "x": x[0],
        "y": y[0],
        "frame": header.find("frame"),
        "time": time and time[0],
        "arena": header.find("arena", "well"),
        "who": header.find(*TRACK, *ANIMAL),
        "fish": header.find(*ANIMAL, *TRACK),
    }
    at = {key: column for key, column in wanted.items() if column is not None}
    distinct = sorted(set(at.values()))
    read = dict(zip(distinct, header.cells(distinct), strict=True))
    cells = {key: read[column] for key, column in at.items()}
    values = _numbers(header, cells, at, time[1] if time else "")
    in_px = x[1] in PIXELS and y[1] in PIXELS
    if not in_px:
        values["x"] *= cm_per(x[1])
        values["y"] *= cm_per(y[1])
    clock = values["frame" if "frame" in values else "time"]
    if (lost := np.isfinite(values["x"]) & ~np.isfinite(clock)).any():
        raise ZfdError(f"row {header.row + 2 + lost.argmax()} has a position but no frame or time")
    rows = np.flatnonzero(np.isfinite(clock))
    if not len(rows):
        raise ZfdError("it holds no samples")
    arena, who, fish = (_Words(cells.get(key), len(clock)) for key in ("arena", "who", "fish"))
    rows = rows[np.argsort(arena.codes[rows], kind="stable")]
    parts = []
    for own in np.split(rows, np.flatnonzero(np.diff(arena.codes[rows])) + 1):
        moments, first, row = np.unique(clock[own], return_index=True, return_inverse=True)
        animals, column = np.unique(who.codes[own], return_inverse=True)
        if len(animals) == len(moments) == len(own):  # the column numbers rows, not animals
            column[:] = 0
        xy, repeats = _spread(np.column_stack([values[a][own] for a in "xy"]), row, column, moments)
        trace = Trace(
            name=name,
            tool=tool,
            frames=moments if "frame" in values else np.arange(len(moments)),
            times_s=values["time"][own][first] if "time" in values else None,
            x=xy[..., 0],
            y=xy[..., 1],
            animals=_names(fish.codes[own], fish.words, column),
            unit="px" if in_px else "cm",
            arena=safe_name(arena.words[arena.codes[own[0]]]),
            notes=(REPEATS_NOTE,) * repeats,
        )
        parts.append(Part(trace))
    return parts


class _Words:
    """A column of text as its distinct `words` in natural order, and each row's index in them."""

    def __init__(self, cells: pa.Array | None, rows: int) -> None:
        self.words, self.codes = [""], np.zeros(rows, np.int64)
        if cells is not None:
            coded = cells.dictionary_encode()
            spelt = [normalize("NFKC", word).strip(' "') for word in coded.dictionary.to_pylist()]
            self.words = natsorted({w.casefold(): w for w in spelt[::-1]}.values(), str.casefold)
            places = {word.casefold(): at for at, word in enumerate(self.words)}
            self.codes = np.array([places[w.casefold()] for w in spelt])[coded.indices.to_numpy()]


def _numbers(
    header: Header, cells: dict[str, pa.Array], at: dict[str, int], time_unit: str
) -> dict[str, Array]:
    """Return x, y and, where they are given, the frame and the time in seconds."""
    whole_s: Array | int = 0
    if "time" in cells:
        whole_s, cells["time"] = split_clock(cells["time"])
    keys = [key for key in ("x", "y", "frame", "time") if key in at]
    numbers = header.convert([cells[key] for key in keys], [at[key] for key in keys])
    values = dict(zip(keys, numbers.T, strict=True))
    if "time" in values:
        times_s = values.pop("time") * (1 if np.any(whole_s) else seconds_per(time_unit)) + whole_s
        first_s = np.fmin.reduce(times_s, initial=np.inf)
        if np.isfinite(first_s) or "frame" not in values:
            values["time"] = times_s - (first_s if UNIX_S < first_s < np.inf else 0)
    return values


def _spread(xy: Array, row: Array, column: Array, moments: Array) -> tuple[Array, bool]:
    """Return positions as (moments, animals, 2), and whether any was a moment's second."""
    shape = len(moments), int(column.max()) + 1
    check_size(*shape)
    seen = np.isfinite(xy).all(axis=1)
    xy, row, column = xy[seen], row[seen], column[seen]
    wide = np.full((*shape, 2), np.nan)
    wide[row[::-1], column[::-1]] = xy[::-1]
    twice = (wide[row, column] != xy).any(axis=1)
    if twice.sum() > MAX_REPEATED * len(twice):
        raise ZfdError(
            f"an animal is in two places at frame or time {moments[row[twice.argmax()]]:g}; the"
            " times may be rounded, or a table of several animals lacks a column named track"
        )
    return wide, bool(twice.any())


def _names(codes: Array, words: list[str], column: Array) -> tuple[str | None, ...]:
    """Name each animal whose rows agree on a name that no other has."""
    pairs = [divmod(pair, len(words)) for pair in np.unique(column * len(words) + codes).tolist()]
    named = [(animal, name) for animal, code in pairs if (name := animal_name(words[code]))]
    animals, names = Counter(animal for animal, _ in named), Counter(name for _, name in named)
    sure = {animal: name for animal, name in named if animals[animal] == names[name] == 1}
    return tuple(map(sure.get, range(column.max() + 1)))
