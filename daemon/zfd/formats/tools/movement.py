"""movement's dataset of poses, as netCDF."""

from importlib import metadata
from pathlib import Path

import numpy as np

from zfd.formats.exporting import Paths, need_extra

SINGULAR_SINCE = 0, 17
"""Earlier versions of movement call the dimensions keypoints and individuals."""


def write(paths: Paths, path: Path) -> None:
    """Write pixels over seconds, or over frames if there is no clock."""
    need_extra("movement", "netCDF4")
    xarray = need_extra("movement", "xarray")
    keypoint, individual = (name + "s" * _wants_plural() for name in ("keypoint", "individual"))
    position = paths.xy_px.transpose(0, 2, 1)[:, :, None]
    confidence = np.where(np.isnan(position[:, 0]), np.nan, np.float32(1))
    attributes = {
        "source_software": paths.source.tool,
        "ds_type": "poses",
        "time_unit": "frames" if paths.times_s is None else "seconds",
        "fps": paths.fps(),
        "space_unit": "pixels",
        "px_per_cm": paths.source.layout.px_per_cm,
    }
    xarray.Dataset(
        {
            "position": (("time", "space", keypoint, individual), position),
            "confidence": (("time", keypoint, individual), confidence),
        },
        {
            "time": paths.frames if paths.times_s is None else paths.times_s,
            "space": ["x", "y"],
            keypoint: ["centroid"],
            individual: paths.labels,
            "arena": (individual, paths.arenas),
        },
        {key: value for key, value in attributes.items() if value},
    ).to_netcdf(path, engine="netcdf4")


def _wants_plural() -> bool:
    try:
        return tuple(map(int, metadata.version("movement").split(".")[:2])) < SINGULAR_SINCE
    except metadata.PackageNotFoundError:
        return False
