"""TRex's positions: a CSV or an .npz for each animal."""

import io
import re
import zipfile
from dataclasses import replace

import numpy as np

from zfd.core.arrays import Array
from zfd.core.errors import ZfdError
from zfd.core.trace import Trace
from zfd.formats.tables.sheets import MAX_BYTES, NoTable, Sheet
from zfd.formats.tools.samples import PIXELS, UNIT, Part, cm_per, count_frames, find_header

POINTS = {
    "#wcentroid": "weighted centroids",
    "#centroid": "centroids",
    "#pcentroid": "midline centres",
    "#head": "head points",
    "": "head points",
}
WIDEST_CM = 200
"""Left uncalibrated, TRex takes a pixel for a centimetre. No tank is this wide."""


def read_sheet(sheet: Sheet, name: str) -> list[Part]:
    """Read the body's position, or the head's where that is all there is."""
    header = find_header(sheet, f"x(#[a-z]+)?({UNIT})?", "missing|.+#([wp]?centroid|head).*")
    if header is None:
        return []
    found = {
        key: column
        for key in ("frame", "time", "missing", *(axis + p for p in POINTS for axis in "xy"))
        if (column := header.measure(key if key[0] in "xy" else f"{key}(?:#[a-z]+)?"))
    }
    point = _best_point(set(found))
    keys = [key for key in found if key[0] not in "xy" or key[1:] == point]
    values = header.numbers([found[key][0] for key in keys])
    return [_part(name, dict(zip(keys, values.T, strict=True)), point, found[f"x{point}"][1])]


def read_npz(archive: zipfile.ZipFile, name: str) -> list[Part]:
    """Read the arrays. With its scale, positions go back to the pixels of the video."""
    members = {member.removesuffix(".npy").lower(): member for member in archive.namelist()}
    if not any(f"x{point}" in members for point in POINTS):
        raise NoTable("these arrays hold no positions of TRex")
    point = _best_point(set(members))
    wanted = "frame", "time", "missing", f"x{point}", f"y{point}", "cm_per_pixel", "video_size"
    values = {key: _array(archive.read(members[key]), key) for key in wanted if key in members}
    scale, size = values.pop("cm_per_pixel", np.zeros(0)), values.pop("video_size", np.zeros(0))
    if len({len(array) for array in values.values()}) > 1:
        raise ZfdError("its arrays differ in length")
    if not (len(scale) == 1 and 0 < scale[0] < np.inf):
        return [_part(name, values, point, "")]
    for axis in "xy":
        values[axis + point] /= scale[0]
    part = _part(name, values, point, "px")
    sized = len(size) == 2 and ((size >= 1) & (size <= 100_000)).all()
    trace = replace(
        part.trace,
        px_per_cm=None if scale[0] == 1 else float(1 / scale[0]),
        size_px=(int(size[0]), int(size[1])) if sized else None,
    )
    return [part._replace(trace=trace)]


def _array(content: bytes, key: str) -> Array:
    try:
        array = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
        if 8 * array.size > MAX_BYTES:
            raise ValueError("it is too long")
        return array.astype(float).ravel()
    except (ValueError, TypeError, MemoryError) as error:
        raise ZfdError(f"its array {key} cannot be read: {error}") from None


def _best_point(keys: set[str]) -> str:
    point = next((point for point in POINTS if {f"x{point}", f"y{point}"} & keys), "")
    if not ({f"x{point}", f"y{point}"} <= keys and keys & {"frame", "time"}):
        raise ZfdError(f"TRex's fields frame, X{point} and Y{point} are needed")
    return point


def _part(name: str, values: dict[str, Array], point: str, unit: str) -> Part:
    x, y = values[f"x{point}"], values[f"y{point}"]
    if "missing" in values:
        x = np.where(values["missing"] == 1, np.nan, x)
    if not unit:
        unit = "px" if (np.isfinite(x) & (np.fmax(x, y) > WIDEST_CM)).any() else "cm"
    scale = 1 if unit in PIXELS else cm_per(unit)
    frames, times_s = values.get("frame"), values.get("time")
    if frames is None:
        frames = count_frames(values["time"])
    elif times_s is not None:
        # TRex gives a lost animal no time either.
        known = np.isfinite(times_s) & np.isfinite(frames)
        times_s = _extended(frames, times_s, known) if known.sum() > 1 else None
    trace = Trace(
        name=name,
        tool="TRex",
        frames=frames,
        times_s=times_s,
        x=x[:, None] * scale,
        y=y[:, None] * scale,
        animals=(None,),
        unit="px" if unit in PIXELS else "cm",
        notes=(f"Positions are TRex's {POINTS[point]}, at the scale that was set in TRex.",),
    )
    own = re.fullmatch(r"(.+)_((?:fish|id)\d+)", name, re.IGNORECASE)
    return Part(trace, (own[1],), own[2]) if own and "frame" in values else Part(trace)


def _extended(frames: Array, times_s: Array, known: Array) -> Array:
    """Fill in the unknown times at the pace of the known ones."""
    pace_s = np.ptp(times_s[known]) / max(np.ptp(frames[known]), 1)
    drift_s = np.interp(frames, frames[known], (times_s - frames * pace_s)[known])
    return np.where(known, times_s, np.maximum(frames * pace_s + drift_s, 0))
