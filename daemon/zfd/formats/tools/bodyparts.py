"""Choosing the one point of a pose that stands for the animal.

A mean of the points would jump whenever one of them dropped out, and each jump would be distance.
"""

import re
import warnings

import numpy as np

from zfd.core.arrays import Array

CENTRAL = r"(mid|body)?(cent(er|re|roid)|body|trunk|middle)|swimbladder|sb"
WELL_SEEN = 0.97
"""Of the frames in which the best-seen point was found."""
LANDMARK_SPREAD = 0.1
"""A point that roams over less than this share of the animal's range marks the tank."""
MIN_SEEN = 0.1
EQUAL_PATH = 1.02
SAMPLED_STEPS = 20_000


def choose_point(poses: Array, names: list[str]) -> int:
    """Return a well-seen point: the one named as the centre, else the one that sways least.

    `poses` has shape (frames, animals, points, 2), with NaN for a point that was not found.
    """
    if len(names) == 1 or len(poses) < 2:
        return 0
    seen = np.isfinite(poses[..., 0]).sum(axis=(0, 1))
    stride = 1 + poses.shape[0] * poses.shape[1] // SAMPLED_STEPS
    places, steps = poses[:-1:stride], poses[1::stride] - poses[:-1:stride]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a point never seen
        low, high = np.nanpercentile(places, [2, 98], axis=0)
    spread = np.nan_to_num(np.linalg.norm(high - low, axis=-1)).max(axis=0)
    usable = seen >= MIN_SEEN * seen.max()
    usable &= spread >= LANDMARK_SPREAD * spread[usable].max()
    points = np.flatnonzero(usable & (seen >= WELL_SEEN * seen[usable].max()))
    for point in points:
        if re.fullmatch(CENTRAL, re.sub(r"[\W_]", "", names[point].lower())):
            return int(point)
    lengths = np.linalg.norm(steps[:, :, points], axis=-1)
    shared = np.isfinite(lengths).all(axis=-1)
    paths, places = lengths[shared].sum(axis=0), places[shared][:, points]
    offsets = np.linalg.norm(places - places.mean(axis=1, keepdims=True), axis=-1).sum(axis=0)
    return int(points[np.where(paths <= EQUAL_PATH * paths.min(), offsets, np.inf).argmin()])
