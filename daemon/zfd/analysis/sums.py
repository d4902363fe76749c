"""Named sums for intervals of time, and how intervals are put together."""

from typing import TypeAlias

import numpy as np

from zfd.core.arrays import Array, Records

Sums: TypeAlias = dict[str, Array]
"""Each has a row for each interval, and a column for each track, stay or gate."""

REDUCERS = {"max_speed": np.maximum, "freezing_first_s": np.minimum, "sleep_first_s": np.minimum}


def fields_of(records: Records, prefix: str = "") -> Sums:
    """Return each field by its name, and a field's own fields as `field_name`."""
    sums: Sums = {}
    for name in records.dtype.names or ():
        part = records[name]
        sums |= fields_of(part, f"{name}_") if part.dtype.names else {prefix + name: part}
    return sums


def between(sums: Sums, edges_s: Array, starts_s: Array, ends_s: Array) -> Sums:
    """Return the sums over rising spans that start and end at edges. An empty one has NaN."""
    firsts, ends = edges_s.searchsorted(starts_s), edges_s.searchsorted(ends_s)
    if np.array_equal(firsts, np.arange(len(edges_s) - 1)) and (ends == firsts + 1).all():
        return sums
    bounds = np.column_stack([firsts, ends]).ravel()
    bounds = bounds[: len(bounds) - (bounds[-1] == len(edges_s) - 1)]
    empty = (firsts == ends)[:, None]
    return {
        name: np.where(empty, np.nan, REDUCERS.get(name, np.add).reduceat(values, bounds)[::2])
        for name, values in sums.items()
    }


def together(sums: Sums, rows: Array | slice) -> Sums:
    """Return one row that stands for some of the rows."""
    return {
        name: REDUCERS.get(name, np.add).reduce(values[rows], keepdims=True)
        for name, values in sums.items()
    }
