"""idtracker.ai's trajectories, as CSV beside attributes.json or as HDF5."""

import re
from collections.abc import Callable
from typing import Annotated, Any

import msgspec
import numpy as np

from zfd.core.arrays import Array
from zfd.core.errors import ZfdError
from zfd.core.trace import Trace
from zfd.formats.tables.sheets import Sheet, decode
from zfd.formats.tools.hdf5 import read_dataset
from zfd.formats.tools.samples import Part, animal_name, count_frames, find_header

ATTRIBUTES_FILE = "attributes.json"
VERSIONS = (
    "validated", "trajectories_validated", "without_gaps", "trajectories_wo_gaps", "trajectories",
    "with_gaps", "trajectories_tidy",
)  # fmt: skip
"""The names under which a session keeps its trajectories, the most finished first."""
ROUNDING_S = 0.0006


class _Attributes(msgspec.Struct):
    frames_per_second: Annotated[float, msgspec.Meta(ge=0, le=1e6)] | None = None
    body_length: float | None = None
    identities_labels: list[str | int] | None = None
    width: Annotated[int, msgspec.Meta(gt=0, le=100_000)] | None = None
    height: Annotated[int, msgspec.Meta(gt=0, le=100_000)] | None = None


def read_sheet(sheet: Sheet, name: str, beside: Callable[[str], bytes | None]) -> list[Part]:
    """Read the table; `beside` gives the content of another file of its folder."""
    header = find_header(sheet, "x1", "y1")
    if header is None:
        return []
    numbers = sorted({int(n[1:]) for n in header.names if re.fullmatch("[xy][0-9]{1,4}", n)})
    columns = [header.need(f"{axis}{number}") for number in numbers for axis in "xy"]
    clock = header.find("seconds", "time", "time_s")
    values = header.numbers(columns if clock is None else [*columns, clock])
    try:
        found = msgspec.json.decode(decode(beside(ATTRIBUTES_FILE) or b"{}").replace("NaN", "null"))
    except (msgspec.DecodeError, RecursionError) as error:
        raise ZfdError(f"{ATTRIBUTES_FILE} beside it is damaged: {error}") from None
    points = values[:, : len(columns)].reshape(-1, len(numbers), 2)
    return [_part(name, points, None if clock is None else values[:, -1], found)]


def read_hdf5(file: Any, name: str) -> list[Part]:
    """Read the trajectories and their attributes."""
    if "trajectories" not in file:
        return []
    points = read_dataset(file, "trajectories").astype(float)
    if points.ndim != 3 or points.shape[2] != 2:
        raise ZfdError(f"its trajectories have shape {points.shape}, not (frames, animals, 2)")
    keys = set(_Attributes.__struct_fields__) & set(file.attrs)
    return [_part(name, points, None, {key: np.asarray(file.attrs[key]).tolist() for key in keys})]


def _part(name: str, points: Array, times_s: Array | None, found: object) -> Part:
    try:
        facts = msgspec.convert(found, _Attributes, strict=False)
    except msgspec.ValidationError as error:
        raise ZfdError(f"its attributes cannot be used: {error}") from None
    fps = facts.frames_per_second
    if times_s is None:
        frames = np.arange(len(points))
        times_s = frames / fps if fps else None
    else:
        frames = count_frames(times_s)
        # Seconds are rounded to a millisecond, which would be 3% of a step.
        if fps and np.allclose(frames / fps, times_s, rtol=0, atol=ROUNDING_S):
            times_s = frames / fps
    labels = facts.identities_labels or []
    count, length = points.shape[1], facts.body_length or 0
    return Part(
        Trace(
            name=name,
            tool="idtracker.ai",
            frames=frames,
            times_s=times_s,
            x=points[..., 0],
            y=points[..., 1],
            animals=tuple(animal_name(str(label)) for label in labels)
            if len(labels) == count
            else (None,) * count,
            size_px=(facts.width, facts.height) if facts.width and facts.height else None,
            body_length=length if length > 0 else None,
        )
    )
