"""Distances to shapes, the turn of the picture, and which arena each pixel lies in."""

import math
from collections.abc import Sequence

import numpy as np

from zfd.core.arrays import Array, Record, Records
from zfd.core.kernel import kernel
from zfd.layouts.model import Layout, Region, Zone

SHAPE = np.dtype(
    [("first", "i8"), ("end", "i8"), ("radius", "f8"), ("hole_end", "i8"), ("hole_radius", "f8")],
    align=True,
)
"""A polygon with corners `points[first:end]` or, with a radius, a circle about `points[first]`.

Its hole, if it has one, is given likewise by `points[end:hole_end]`.
"""

NO_ARENA = -1
ON_BORDER_PX = 1e-9


def pack_shapes(regions: Sequence[Region]) -> tuple[Records, Array]:
    """Return one SHAPE a region, and the (n, 2) points that they refer to."""
    shapes = np.zeros(len(regions), SHAPE)
    points: list[tuple[float, float]] = []

    def pack(region: Region) -> tuple[int, float]:
        points.extend([region.circle[:2]] if region.circle else region.outline())
        return len(points), region.circle[2] if region.circle else 0.0

    for index, region in enumerate(regions):
        hole = region.hole if isinstance(region, Zone) else None
        shapes[index] = len(points), *pack(region), *pack(hole or Region())
    return shapes, np.array(points, np.float64).reshape(-1, 2)


@kernel
def _distance_to_outline(
    points: Array, first: int, end: int, radius: float, x: float, y: float
) -> float:
    if radius > 0:
        return math.hypot(x - points[first, 0], y - points[first, 1]) - radius
    inside = False
    nearest = np.inf
    previous = end - 1
    for corner in range(first, end):
        # Going down each edge makes two shapes that share it round alike.
        upper, lower = corner, previous
        if points[upper, 1] > points[lower, 1]:
            upper, lower = lower, upper
        x0, y0 = points[upper, 0], points[upper, 1]
        dx, dy = points[lower, 0] - x0, points[lower, 1] - y0
        if y0 <= y < points[lower, 1] and x < x0 + (y - y0) * dx / dy:
            inside = not inside
        along = ((x - x0) * dx + (y - y0) * dy) / max(dx * dx + dy * dy, 1e-12)
        along = min(max(along, 0.0), 1.0)
        nearest = min(nearest, (x - x0 - along * dx) ** 2 + (y - y0 - along * dy) ** 2)
        previous = corner
    distance = math.sqrt(nearest)
    return -max(distance, ON_BORDER_PX) if inside else distance


@kernel
def distance_outside(shape: Record, points: Array, x: float, y: float) -> float:
    """Return the distance to a shape's border, negative inside.

    A shape holds its left and top borders but not its right and bottom ones, so a point on the
    border of two adjoining shapes is inside exactly one.
    """
    distance = _distance_to_outline(points, shape.first, shape.end, shape.radius, x, y)
    if shape.hole_end == shape.end:
        return distance
    hole = _distance_to_outline(points, shape.end, shape.hole_end, shape.hole_radius, x, y)
    return max(distance, -hole if hole < 0 else -max(hole, ON_BORDER_PX))


def turn_picture(rotation_deg: float, size_px: tuple[int, int]) -> tuple[Array, tuple[int, int]]:
    """Return the 2×3 matrix from picture to layout pixels, and the turned picture's size.

    The picture turns clockwise, onto the smallest canvas that holds all of it.
    """
    angle = math.radians(rotation_deg)
    cos, sin = round(math.cos(angle), 12), round(math.sin(angle), 12)
    rotation = np.array([[cos, -sin], [sin, cos]])
    size = np.array(size_px)
    canvas = np.ceil(np.abs(rotation) @ size)
    offset = (canvas - 1) / 2 - rotation @ ((size - 1) / 2)
    return np.column_stack([rotation, offset]), (int(canvas[0]), int(canvas[1]))


def layout_turn(layout: Layout) -> Array:
    """Return the 2×3 matrix from picture to layout pixels, for a layout that knows its size."""
    return turn_picture(layout.rotation_deg, layout.size_px or (1, 1))[0]


@kernel
def paint_shape(labels: Array, label: int, shape: Record, points: Array, turn: Array) -> int:
    """Write `label` on the pixels inside a shape; return how many of them had an arena."""
    height, width = labels.shape
    taken = 0
    for row in range(height):
        column = 0
        while column < width:
            x = turn[0, 0] * column + turn[0, 1] * row + turn[0, 2]
            y = turn[1, 0] * column + turn[1, 1] * row + turn[1, 2]
            distance = distance_outside(shape, points, x, y)
            # Pixels nearer than the border are on the same side of it.
            end = min(column + max(int(abs(distance)), 1), width)
            if distance < 0:
                for inner in range(column, end):
                    taken += labels[row, inner] != NO_ARENA
                    labels[row, inner] = label
            column = end
    return taken


def label_arenas(layout: Layout) -> tuple[Array, list[int]]:
    """Return each pixel's arena index or NO_ARENA, and the arenas that overlap an earlier one."""
    assert layout.size_px
    labels = np.full(layout.size_px[::-1], NO_ARENA, np.int16)
    shapes, points = pack_shapes([*layout.arenas, *layout.masks])
    turn = layout_turn(layout)
    overlapping = []
    for index, shape in enumerate(shapes):
        is_arena = index < len(layout.arenas)
        taken = paint_shape(labels, index if is_arena else NO_ARENA, shape, points, turn)
        if is_arena and taken:
            overlapping.append(index)
    return labels, overlapping


def count_arena_pixels(labels: Array, arenas: int) -> Array:
    """Return how many pixels each arena has."""
    return np.bincount((labels - NO_ARENA).ravel(), minlength=arenas + 1)[1:]


def gap_between(first: Region, second: Region) -> float:
    """Return the least distance from a corner of either region to the other; ≤ 0 if inside it."""
    shapes, points = pack_shapes([first, second])
    return min(
        distance_outside(shape, points, float(x), float(y))
        for shape, other in zip(shapes, (second, first), strict=True)
        for x, y in other.outline()
    )
