"""FARM's traces: a JSON list of [frame, x, y] for one fish, or its table with a row a frame."""

import re
from itertools import chain

import msgspec
import numpy as np

from zfd.core.arrays import Array
from zfd.core.errors import ZfdError
from zfd.core.trace import Trace
from zfd.formats.samples import Part, find_header
from zfd.formats.sheets import Sheet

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
