"""FARM's traces: a JSON list of [frame, x, y] for one fish, or its table with a row a frame."""

import re
import zipfile
from itertools import chain
from pathlib import Path

import msgspec
import numpy as np

from zfd.core.arrays import Array
from zfd.core.errors import ZfdError
from zfd.core.trace import Trace
from zfd.formats.exporting import Paths
from zfd.formats.tables.sheets import Sheet
from zfd.formats.tools.samples import Part, find_header

_POINTS = msgspec.json.Decoder(list[tuple[float, float | None, float | None]], strict=False)


def read_json(text: str, name: str) -> list[Part]:
    """Read a list of points."""
    if not re.match(r"\s*\[\s*\[", text):
        return []
    try:
        points = _POINTS.decode(text.replace("NaN", "null"))
    except msgspec.DecodeError as error:
        raise ZfdError(f"not a FARM trace, a list of [frame, x, y]: {error}") from None
    values = np.fromiter(chain.from_iterable(points), float, 3 * len(points))
    return [_part(values.reshape(-1, 3), name)]


def read_sheet(sheet: Sheet, name: str) -> list[Part]:
    """Read the table. Its `ts` is the frame over a whole rate, rounded, so it is no clock."""
    if header := find_header(sheet, "frame", "x", "y", "dst_px"):
        return [_part(header.numbers([header.need(c) for c in ("frame", "x", "y")]), name)]
    return []


def write(paths: Paths, path: Path) -> None:
    """Write the trace of the only fish."""
    if len(paths.labels) > 1:
        raise ZfdError(
            f"a FARM trace holds one fish; choose one with --fish ({', '.join(paths.labels)}),"
            " or end the name in .zip to get a trace for each"
        )
    path.write_bytes(_encode(paths, 0))


def write_zip(paths: Paths, path: Path) -> None:
    """Write a trace for each fish."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for column, label in enumerate(paths.labels):
            if np.isfinite(paths.xy_px[:, column]).any():
                archive.writestr(f"{label}_trace.json", _encode(paths, column))


def _encode(paths: Paths, column: int) -> bytes:
    """FARM's scripts draw the points with OpenCV, which takes only whole pixels."""
    points = np.column_stack([paths.frames, np.rint(paths.xy_px[:, column])])
    return msgspec.json.encode(points[np.isfinite(points[:, 1])].astype(np.int64).tolist())


def _part(points: Array, name: str) -> Part:
    if (np.diff(points[:, 0]) < 0).any():
        points = points[np.argsort(points[:, 0], kind="stable")]
    return Part(
        Trace(
            name=re.sub(r"(?<=.)_trace$", "", name, flags=re.IGNORECASE),
            tool="FARM",
            frames=points[:, 0],
            times_s=None,
            x=points[:, 1:2],
            y=points[:, 2:3],
            animals=(None,),
        )
    )
