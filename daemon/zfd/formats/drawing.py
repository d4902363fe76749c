"""Layouts and fish drawn on a colour picture."""

import math

import cv2
import numpy as np

from zfd.core.arrays import Array
from zfd.layouts.geometry import layout_turn
from zfd.layouts.model import Layout, Region

Colour = tuple[int, int, int]
TRACK_COLOURS: list[Colour] = [
    (0, 159, 230), (233, 180, 86), (115, 158, 0), (66, 228, 240), (178, 114, 0), (0, 94, 213),
    (167, 121, 204),
]  # fmt: skip
"""Okabe and Ito's set for colour-blind readers, as blue, green, red."""
ARENA, ZONE, SENSOR, MASK = (255, 255, 255), (233, 180, 86), (0, 159, 230), (60, 60, 60)
SUBPIXEL_BITS = 4


def line_px(picture: Array) -> int:
    """Return a line width that suits the picture's size."""
    return max(round(max(picture.shape) / 1000), 1)


def draw_text(picture: Array, text: str, x: float, y: float, colour: Colour) -> None:
    """Write with a dark edge, so that it reads on any ground; (x, y) is its lower left."""
    scale, width = max(max(picture.shape) / 2000, 0.4), line_px(picture)
    for dx, dy, ink in ((width, width, (0, 0, 0)), (-1, -1, (0, 0, 0)), (0, 0, colour)):
        at = round(x) + dx, round(y) + dy
        cv2.putText(picture, text, at, cv2.FONT_HERSHEY_SIMPLEX, scale, ink, width, cv2.LINE_AA)


def draw_path(picture: Array, points: Array, colour: Colour, closed: bool = False) -> None:
    """Draw a line through (n, 2) points."""
    fixed = np.round(points * 2**SUBPIXEL_BITS).astype(np.int32)
    cv2.polylines(picture, [fixed], closed, colour, line_px(picture), cv2.LINE_AA, SUBPIXEL_BITS)


def draw_layout(picture: Array, layout: Layout, shift: tuple[int, int] = (0, 0)) -> None:
    """Draw arenas, zones, sensors and masks, moved by `shift`."""
    back = cv2.invertAffineTransform(layout_turn(layout))

    def draw(region: Region, name: str, colour: Colour, middle: bool = False) -> None:
        points = np.array(region.outline()) @ back[:, :2].T + back[:, 2] + shift
        draw_path(picture, points, colour, closed=True)
        corner = points[points.sum(axis=1).argmin()]
        # Turned shapes may share their topmost corner, where their names would overlap.
        middle |= not region.circle and np.abs(corner - points.min(axis=0)).max() > 16
        x, y = points.mean(axis=0) if middle else np.add(corner, (4, 16))
        draw_text(picture, name, x, y, colour)

    for mask in layout.masks:
        draw(mask, "masked", MASK)
    for arena in layout.arenas:
        draw(arena, arena.name if len(layout.arenas) > 1 else "", ARENA)
        for zone in arena.zones:
            draw(zone, zone.name, ZONE)
        for sensor in arena.sensors:
            if not sensor.between:
                draw(Region(circle=sensor.circle, polygon=sensor.line), sensor.name, SENSOR, True)


def draw_fish(
    picture: Array, track: int, label: str, trail: Array, heading_deg: float, length_px: float
) -> None:
    """Draw where a fish has been, up to the last point of `trail`, and which way it faces."""
    colour = TRACK_COLOURS[(track - 1) % len(TRACK_COLOURS)]
    x, y = trail[-1]
    draw_path(picture, trail, colour)
    if not math.isnan(angle := math.radians(heading_deg)):
        nose = x + length_px / 2 * math.cos(angle), y - length_px / 2 * math.sin(angle)
        draw_path(picture, np.array([(x, y), nose]), colour)
    cv2.circle(picture, (round(x), round(y)), 2 * line_px(picture) + 1, colour, -1, cv2.LINE_AA)
    draw_text(picture, label, x + length_px / 4, y - length_px / 4, colour)
