"""DeepLabCut's poses: x, y and a likelihood for each point of each animal, with no clock."""

import pickletools
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from zfd.core.arrays import Array
from zfd.core.errors import ZfdError
from zfd.core.trace import Trace
from zfd.formats.exporting import Paths
from zfd.formats.tables.sheets import NoTable, Sheet
from zfd.formats.tables.writing import csv_rows
from zfd.formats.tools.bodyparts import choose_point
from zfd.formats.tools.hdf5 import read_dataset
from zfd.formats.tools.samples import Part, animal_name, check_size, find_header, safe_name

MIN_LIKELIHOOD = 0.6
COORDS = ("x", "y", "likelihood")
WRITTEN_POSITIONS = 500_000
"""At a time, which keeps the text small."""
SCENERY = "single"
"""The individual to which DeepLabCut gives the points that belong to no animal."""

Label = tuple[str, str, str]
"""A column's individual, body part and coordinate."""


def read_sheet(sheet: Sheet, name: str) -> list[Part]:
    """Read the CSV of a project with one animal or several."""
    header = find_header(sheet, "coords", "x", "y")
    if header is None:
        return []
    index = header.need("coords")
    levels = {"".join(row[index : index + 1]).lower(): row for row in sheet.head[: header.row]}
    if "bodyparts" not in levels:
        raise ZfdError("DeepLabCut's row of bodyparts is missing")
    individuals, parts = (
        _filled(levels.get(level, []), index, len(header.names))
        for level in ("individuals", "bodyparts")
    )
    columns = [at for at, coord in enumerate(header.names) if coord in (*COORDS, "z")]
    values = header.numbers([index, *columns])
    labels = [(individuals[at], parts[at], header.names[at]) for at in columns]
    return [_part(name, values[:, 0], values[:, 1:], labels)]


def read_hdf5(file: Any, name: str) -> list[Part]:
    """Read the table that DeepLabCut has pandas store."""
    key = next((key for key in ("df_with_missing", "tracks") if key in file), None)
    if key is None or not hasattr(file[key], "keys") or "pandas_type" not in file[key].attrs:
        return []
    if "table" not in file[key]:
        raise NoTable("this is not the table that DeepLabCut stores; give its CSV instead")
    rows, attributes = read_dataset(file, f"{key}/table"), file[key]["table"].attrs
    blocks = [block for block in rows.dtype.names or () if block.startswith("values_block")]
    labels = [label for block in blocks for label in _labels(bytes(attributes[f"{block}_kind"]))]
    values = np.column_stack([rows[block].astype(float) for block in blocks])
    if len(labels) != values.shape[1]:
        raise ZfdError("its columns are not those of DeepLabCut; give its CSV instead")
    return [_part(name, rows["index"].astype(float), values, labels)]


def write(paths: Paths, path: Path) -> None:
    """Write each individual's centroid, with likelihood 1 where it was seen and else 0."""
    count = len(paths.labels)
    levels = {
        "scorer": ["zfd"] * 3 * count,
        "individuals": [label for label in paths.labels for _ in COORDS],
        "bodyparts": ["centroid"] * 3 * count,
        "coords": list(COORDS) * count,
    }
    if count == 1 and paths.labels[0].isdigit():
        del levels["individuals"]
    step = max(WRITTEN_POSITIONS // count, 1)
    with path.open("wb") as file:
        file.writelines(",".join([key, *cells]).encode() + b"\n" for key, cells in levels.items())
        for at in range(0, len(paths.frames), step):
            columns = [pa.array(paths.frames[at : at + step])]
            for xy in paths.xy_px[at : at + step].astype(float).round(3).transpose(1, 2, 0):
                lost = np.isnan(xy[0])
                columns += [*(pa.array(axis, mask=lost) for axis in xy), pa.array(1 - lost)]
            file.write(csv_rows(pa.table(columns, names=[""] * len(columns))))


def _filled(row: list[str], index: int, width: int) -> list[str]:
    """Repeat each name over the cells that a spreadsheet merged with it."""
    names, last = [], ""
    for at in range(width):
        last = row[at] if at != index and at < len(row) and row[at] else last
        names.append(last)
    return names


def _labels(pickled: bytes) -> list[Label]:
    """Pick the words out of a pickled list of tuples. It is scanned, never loaded."""
    labels, words, last = [], ["", "", ""], None
    remembered: dict[object, str | None] = {}
    for code, argument, _ in pickletools.genops(pickled):
        if code.name.endswith("PUT"):
            remembered[argument] = last
            continue
        last = remembered.get(argument) if code.name.endswith("GET") else None
        if code.name.endswith(("UNICODE", "STRING")):
            last = str(argument)
        if last is not None:
            words.append(last)
        elif code.name.startswith("TUPLE"):
            several = len(words) > 6  # the scorer comes first
            labels.append((words[-3] if several else "", words[-2], words[-1]))
            del words[3:]
    return labels


def _part(name: str, frames: Array, values: Array, labels: list[Label]) -> Part:
    if any(coord == "z" for *_, coord in labels):
        raise ZfdError("these poses are in three dimensions; give the file of one camera")
    columns = {label: at for at, label in enumerate(labels)}
    if len(columns) < len(labels):
        raise ZfdError("a body part is given twice for one animal")
    own = [label for label in labels if label[0] != SCENERY] or labels
    animals, points = (list(dict.fromkeys(label[side] for label in own)) for side in (0, 1))
    check_size(len(frames), len(animals) * len(points))
    poses = np.full((len(frames), len(animals), len(points), 2), np.nan, order="F")
    for animal, point in dict.fromkeys(label[:2] for label in own):
        x, y, likelihood = (columns.get((animal, point, coord)) for coord in COORDS)
        if x is None or y is None:
            raise ZfdError(f"the body part {point!r} lacks its x or its y")
        found = np.isfinite(values[:, x] + values[:, y])
        if likelihood is not None and not np.isnan(values[:, likelihood]).all():
            found &= values[:, likelihood] >= MIN_LIKELIHOOD
        place = poses[:, animals.index(animal), points.index(point)]
        place[:, 0], place[:, 1] = (np.where(found, values[:, at], np.nan) for at in (x, y))
    chosen = choose_point(poses, points)
    note = (
        f"Positions are DeepLabCut's point {safe_name(points[chosen])}, where its likelihood was"
        f" at least {MIN_LIKELIHOOD}."
    )
    return Part(
        Trace(
            name=name,
            tool="DeepLabCut",
            frames=frames,
            times_s=None,
            x=poses[:, :, chosen, 0],
            y=poses[:, :, chosen, 1],
            animals=tuple(map(animal_name, animals)),
            notes=(note,),
        )
    )
