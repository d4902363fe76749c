"""A layout's scale, from the width that a user has measured with a ruler."""

import numpy as np
from msgspec import structs

from zfd.core.arrays import Array
from zfd.layouts.model import Arena, Layout
from zfd.layouts.presets.catalogue import assay_preset


def scaled(layout: Layout, width_cm: float | None) -> Layout:
    """Return a placed layout with the scale that its first arena's real width gives."""
    if width_cm is None:
        return layout
    return structs.replace(layout, px_per_cm=float(f"{_width_px(layout) / width_cm:.6g}"))


def _width_px(layout: Layout) -> float:
    """Return a maze's span, a tank's longer top or bottom side, or else the width as shown."""
    arena, preset = layout.arenas[0], assay_preset(layout.assay or "")
    if preset and preset.width_between and {*preset.width_between} <= {z.name for z in arena.zones}:
        first, second = (_far_end(arena, name) for name in preset.width_between)
        return float(np.hypot(*(first - second)))
    corners = np.array(arena.outline())
    if len(corners) != 4:
        return arena.extent_px()[0]
    sides = np.roll(corners, 1, axis=0) - corners
    lengths = np.hypot(*sides.T)
    level = (np.abs(sides[:, 0]) / np.maximum(lengths, 1e-9)).reshape(2, 2).sum(axis=0).argmax()
    return float(lengths[level::2].max())


def _far_end(arena: Arena, name: str) -> Array:
    """Return the middle of the side of a zone that is furthest from its maze's middle."""
    corners = np.array(next(zone for zone in arena.zones if zone.name == name).outline())
    middles = (corners + np.roll(corners, 1, axis=0)) / 2
    return middles[np.hypot(*(middles - np.mean(arena.outline(), axis=0)).T).argmax()]
