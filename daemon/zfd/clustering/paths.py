"""The swimming paths behind a table of features."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from zfd.core.arrays import Array
from zfd.core.errors import ZfdError
from zfd.statistics.names import Index

FILE = "paths.parquet"
MAX_POSITIONS = 200_000_000
DRAWN_POSITIONS = 5000

Paths = Callable[[str], tuple[Array, Array] | None]
"""Gives a row's x and y, with y down, by the row's name."""


def open_paths(features: Path, traces: Path | None) -> Paths | None:
    """Use the traces given, or else the paths that `zfd analyze` left beside the features."""
    if traces:
        return _of_traces(traces)
    return _of_analysis(path) if (path := features.with_name(FILE)).is_file() else None


def _of_analysis(path: Path) -> Paths:
    try:
        with pyarrow.parquet.ParquetFile(path, read_dictionary=["name"]) as file:
            if file.metadata.num_rows > MAX_POSITIONS:
                raise ZfdError(f"{path} has more than {MAX_POSITIONS:,} positions")
            table = file.read(["name", "x_px", "y_px"]).select(["name", "x_px", "y_px"])
    except (pa.ArrowException, KeyError, OSError) as error:
        raise ZfdError(f"{path} is damaged: {error}") from None

    def find(name: str) -> tuple[Array, Array] | None:
        own = table.filter(pc.equal(table["name"], name))
        return (own["x_px"].to_numpy(), own["y_px"].to_numpy()) if len(own) else None

    return find


def _of_traces(path: Path) -> Paths:
    from zfd.formats.reading import read_traces

    names, paths = [], []
    for trace in read_traces(path):
        thinned = np.s_[:: len(trace.x) // DRAWN_POSITIONS + 1]
        names.append(trace.name)
        paths.append((trace.x[thinned].copy(), trace.y[thinned] * (-1 if trace.y_up else 1)))
    index = Index(names)

    def find(name: str) -> tuple[Array, Array] | None:
        rows = index.find(name)
        return paths[min(rows)] if len(rows) == 1 else None

    return find
