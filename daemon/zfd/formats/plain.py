"""Tables with a frame or a time, x and y, and a row for each animal: zfd's export is one."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from zfd.core.arrays import Array
from zfd.core.errors import ZfdError
from zfd.core.trace import Trace
from zfd.formats.numbers import split_clock
from zfd.formats.samples import (
    PIXELS,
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
from zfd.formats.sheets import Sheet

TIME = "time|t|seconds"
WHO = ("track", "track_id", "id", "individual", "animal", "subject", "particle", "fish")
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
    x_column, y_column, time = map(header.measure, (x_name, y_name, TIME))
    if x_column is None or y_column is None:
        raise ZfdError(f"it has no column for {'y' if x_column else 'x'}")
    wanted = {
        "x": x_column[0],
        "y": y_column[0],
        "frame": header.find("frame"),
        "time": time and time[0],
        "arena": header.find("arena", "well"),
        "who": header.find(*WHO),
        "fish": header.find("fish", "individual", "animal", "subject"),
    }
    at = {key: column for key, column in wanted.items() if column is not None}
    distinct = sorted(set(at.values()))
    read = dict(zip(distinct, header.cells(distinct), strict=True))
    cells = {key: read[column] for key, column in at.items()}
    whole_s: Array | int = 0
    if time:
        whole_s, cells["time"] = split_clock(cells["time"])
    keys = [key for key in ("x", "y", "frame", "time") if key in at]
    numbers = header.convert([cells[key] for key in keys], [at[key] for key in keys])
    values = dict(zip(keys, numbers.T, strict=True))
    if time:
        values["time"] = values["time"] * seconds_per(time[1]) + whole_s
        if not np.isfinite(values["time"]).any() and "frame" in values:
            del values["time"]
        elif (first_s := np.fmin.reduce(values["time"], initial=np.inf)) > UNIX_S:
            values["time"] -= first_s
    in_px = x_column[1] in PIXELS and y_column[1] in PIXELS
    if not in_px:
        values["x"] *= cm_per(x_column[1])
        values["y"] *= cm_per(y_column[1])
    clock = values["frame" if "frame" in values else "time"]
    if (lost := np.isfinite(values["x"]) & ~np.isfinite(clock)).any():
        raise ZfdError(f"row {header.row + 2 + lost.argmax()} has a position but no frame or time")
    arena, who, fish = (_codes(cells.get(key), len(clock)) for key in ("arena", "who", "fish"))
    rows = np.flatnonzero(np.isfinite(clock))
    if not len(rows):
        raise ZfdError("it holds no samples")
    rows = rows[np.argsort(arena[0][rows], kind="stable")]
    parts = []
    for own in np.split(rows, np.flatnonzero(np.diff(arena[0][rows])) + 1):
        moments, first, row = np.unique(clock[own], return_index=True, return_inverse=True)
        animals, column = np.unique(who[0][own], return_inverse=True)
        x, y = (_spread(values[axis][own], row, column, moments) for axis in "xy")
        trace = Trace(
            name=name,
            tool=tool,
            frames=moments if "frame" in values else np.arange(len(moments)),
            times_s=values["time"][own][first] if "time" in values else None,
            x=x,
            y=y,
            animals=_names(fish[0][own], fish[1], column, len(animals)),
            unit="px" if in_px else "cm",
            arena=safe_name(arena[1][arena[0][own[0]]]),
        )
        parts.append(Part(trace))
    return parts


def _codes(cells: pa.Array | None, rows: int) -> tuple[Array, list[str]]:
    """Number a column's values in the order in which they first come."""
    if cells is None:
        return np.zeros(rows, int), [""]
    coded = pc.utf8_trim(cells, ' "').dictionary_encode()
    return coded.indices.to_numpy(), coded.dictionary.to_pylist()


def _spread(values: Array, row: Array, column: Array, moments: Array) -> Array:
    shape = len(moments), int(column.max()) + 1
    check_size(*shape)
    wide = np.full(shape, np.nan)
    wide[row[::-1], column[::-1]] = values[::-1]
    if (twice := np.isfinite(values) & (wide[row, column] != values)).any():
        raise ZfdError(
            f"an animal is in two places at frame or time {moments[row[twice.argmax()]]:g};"
            " a table of several animals needs a column named track"
        )
    return wide


def _names(codes: Array, words: list[str], column: Array, count: int) -> tuple[str | None, ...]:
    """Name each animal whose rows agree on a name that no other has."""
    names = list(map(animal_name, words))
    pairs = [divmod(pair, len(words)) for pair in np.unique(column * len(words) + codes).tolist()]
    pairs = [(animal, code) for animal, code in pairs if names[code]]
    animals, used = (np.bincount([pair[side] for pair in pairs]) for side in (0, 1))
    sure = {animal: names[code] for animal, code in pairs if animals[animal] == used[code] == 1}
    return tuple(map(sure.get, range(count)))
