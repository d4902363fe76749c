"""A picture made small, and the edges in it. Tanks are looked for at this one size."""

from typing import NamedTuple

import cv2
import numpy as np

from zfd.core.arrays import Array, Grey

SIDE_PX = 480
"""The longer side of the small picture."""
LEAST_SLOPE = 0.9
"""Grey levels a pixel: a step of three levels is steeper, and a lamp's fall-off is not."""
GRAIN_FACTOR = 3.0
"""An edge is this much steeper than the median pixel."""
NEAR_PX = 2.5
"""How far a wall may stray from a line, and a fish seem to lie beyond it."""
MIN_AREA = 0.04
"""A tank covers at least this share of the picture."""
STRAY_SHARE = 0.2
"""Of the sightings, so many may be reflections or things that moved outside the tank."""
DOUBT_SHARE = 0.02
"""A line beyond which this share of the sightings lies is not taken for a nearer wall."""


class Edges(NamedTuple):
    """`points` and unit `normals` are (n, 2); `slopes` are in grey levels a pixel."""

    picture: Grey
    points: Array
    normals: Array
    slopes: Array

    def mask(self, least_slope: float = 0) -> Grey:
        """Return a picture that is 1 on the edges that are so steep."""
        mask = np.zeros_like(self.picture)
        x, y = self.points[self.slopes >= least_slope].astype(int).T
        mask[y, x] = 1
        return mask


def shrink(picture: Grey) -> tuple[Grey, float]:
    """Return the small picture, and its size as a share of the real one's."""
    scale = min(SIDE_PX / max(picture.shape), 2.0)
    size = [max(round(side * scale), 8) for side in picture.shape[::-1]]
    how = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(picture, size, interpolation=how), np.uint8), scale


def rescale(points: Array, factor: float) -> Array:
    """Return where points lie in a picture that is resized by a factor."""
    return (points + 0.5) * factor - 0.5


def find_edges(picture: Grey) -> Edges:
    """Return the edges of a small picture that stand out from its grain."""
    smooth = cv2.GaussianBlur(picture.astype(np.float32), (0, 0), 1.0)
    dx, dy = (cv2.Sobel(smooth, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    slopes = cv2.magnitude(dx, dy)
    least = max(LEAST_SLOPE, GRAIN_FACTOR * float(np.median(slopes)))
    fine = 64
    whole = (fine * dx).astype(np.int16), (fine * dy).astype(np.int16)
    y, x = np.nonzero(cv2.Canny(*whole, 0.7 * fine * least, fine * least, L2gradient=True))
    normals = np.column_stack([dx[y, x], dy[y, x]]) / slopes[y, x, None]
    return Edges(picture, np.column_stack([x, y]).astype(float), normals, slopes[y, x])


def without_lines(picture: Grey) -> Grey:
    """Return a small picture less its thin things: fish, seams and lines drawn on the glass."""
    return np.asarray(cv2.medianBlur(picture, 15), np.uint8)


def turning(angle: float) -> Array:
    """Return the matrix by which rows of points turn clockwise, by an angle in radians."""
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def paint(outline: Array, shape: tuple[int, ...]) -> Grey:
    """Return a picture that is 1 within a polygon."""
    mask = np.zeros(shape, np.uint8)
    cv2.fillPoly(mask, [np.round(outline * 16).astype(np.int32)], 1, shift=4)
    return mask


def values_at(picture: Array, points: Array) -> Array:
    """Return the pixels that are nearest to (n, 2) points."""
    x, y = np.clip(points, 0, np.array(picture.shape[::-1]) - 1).round().astype(int).T
    return picture[y, x]
