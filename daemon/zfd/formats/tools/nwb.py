"""Neurodata Without Borders: a Position with a SpatialSeries for each individual."""

import uuid
from pathlib import Path

import h5py
import numpy as np

from zfd.core.errors import ZfdError
from zfd.formats.exporting import Paths, need_extra

CM_PER_M = 100


def write(paths: Paths, path: Path) -> None:
    """Write metres where there is a scale, and pixels where there is none."""
    pynwb = need_extra("nwb", "pynwb")
    source, px_per_cm = paths.source, paths.source.layout.px_per_cm
    if paths.times_s is None:
        raise ZfdError(f"NWB needs times, and {source.name} has none; give --fps")
    assert source.recording
    position = pynwb.behavior.Position(name="Position")
    timestamps = paths.times_s
    for column, (label, arena) in enumerate(zip(paths.labels, paths.arenas, strict=True)):
        series = position.create_spatial_series(
            name=label,
            description=f"The body's centroid in arena {arena}; NaN where it was not seen.",
            data=np.ascontiguousarray(paths.xy_px[:, column]),
            unit="meters" if px_per_cm else "pixels",
            conversion=1 / (CM_PER_M * px_per_cm) if px_per_cm else 1.0,
            reference_frame="The centre of the picture's top-left pixel; x is right, y is down.",
            timestamps=timestamps,
        )
        timestamps = timestamps if column else series  # the others link to the first one's
    file = pynwb.NWBFile(
        session_description=f"{source.name}, tracked by {source.tool}",
        identifier=str(uuid.uuid4()),
        session_start_time=source.recording.header.started_utc,
    )
    file.create_processing_module("behavior", "Positions of fish").add(position)
    with h5py.File(path, "w") as opened, pynwb.NWBHDF5IO(file=opened, mode="w") as writer:
        writer.write(file)
