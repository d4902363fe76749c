"""What makes a well-typed layout wrong. Each refusal starts with the key at fault."""

import numpy as np

from zfd.core.errors import ZfdError
from zfd.core.words import check_unique
from zfd.layouts.geometry import count_arena_pixels, gap_between, label_arenas
from zfd.layouts.model import Arena, Layout, Region, Sensor, Zone
from zfd.layouts.passages import MIN_STRIDE_PX, WALL_MARGINS

MAX_TRACKS = 2000


def check_shapes(layout: Layout) -> None:
    """Check all that can be checked without the picture."""
    check_unique("arena", (arena.name for arena in layout.arenas))
    for index, mask in enumerate(layout.masks):
        _check_region(f"mask[{index}]", mask)
    for index, arena in enumerate(layout.arenas):
        key = f"arena[{index}]"
        if arena.outline() or len(layout.arenas) > 1:
            _check_region(key, arena)
        check_unique(f"{key}.zone", (zone.name for zone in arena.zones))
        check_unique(f"{key}.sensor", (sensor.name for sensor in arena.sensors))
        for number, zone in enumerate(arena.zones):
            _check_region(f"{key}.zone[{number}]", zone)
            if zone.hole:
                _check_hole(f"{key}.zone[{number}].hole", zone.hole, zone)
        for number, sensor in enumerate(arena.sensors):
            _check_sensor(f"{key}.sensor[{number}]", sensor, arena)
    low, high = layout.tracking.min_area_px, layout.tracking.max_area_px
    if low and high and low >= high:
        raise ZfdError(f"tracking: min_area_px ({low:g}) must be below max_area_px ({high:g})")
    if sum(arena.fish or 0 for arena in layout.arenas) > MAX_TRACKS:
        raise ZfdError(f"arena: one picture holds at most {MAX_TRACKS} fish")


def check_placement(layout: Layout) -> None:
    """Check a layout that has the picture's size: nothing in it may be out of a fish's reach."""
    assert layout.size_px
    labels, overlapping = label_arenas(layout)
    if overlapping:
        name = layout.arenas[overlapping[0]].name
        raise ZfdError(f"arena[{overlapping[0]}]: {name} overlaps an earlier arena")
    pixels = count_arena_pixels(labels, len(layout.arenas))
    for index, arena in enumerate(layout.arenas):
        key = f"arena[{index}]"
        if not pixels[index]:
            size = "{}×{}".format(*layout.size_px)
            raise ZfdError(f"{key}: {arena.name} is masked or lies outside the {size} picture")
        for number, zone in enumerate(arena.zones):
            if not _touch(zone, arena, 0):
                raise ZfdError(f"{key}.zone[{number}]: {zone.name} lies outside its arena")
        zones = {zone.name: zone for zone in arena.zones}
        reach_px = WALL_MARGINS * arena.exit_margin_px() + MIN_STRIDE_PX
        for number, sensor in enumerate(arena.sensors):
            where = f"{key}.sensor[{number}]"
            if sensor.between:
                first, second = sensor.between
                if not _touch(zones[first], zones[second], reach_px):
                    raise ZfdError(f"{where}.between: {first} and {second} share no wall")
            elif not _touch(Region(circle=sensor.circle, polygon=sensor.line), arena, 0):
                raise ZfdError(f"{where}: {sensor.name} lies outside its arena")


def _check_region(key: str, region: Region) -> None:
    if sum(shape is not None for shape in (region.rect, region.circle, region.polygon)) != 1:
        raise ZfdError(f"{key}: give exactly one of rect, circle and polygon")
    if region.rect and (region.rect[0] >= region.rect[2] or region.rect[1] >= region.rect[3]):
        raise ZfdError(f"{key}.rect: [x0, y0, x1, y1] needs x0 < x1 and y0 < y1")
    if region.polygon and _edges_cross(region, region):
        raise ZfdError(f"{key}.polygon: its edges cross; list the corners in order around it")
    if region.polygon and region.area_px() == 0:
        raise ZfdError(f"{key}.polygon: it encloses no area")


def _check_hole(key: str, hole: Region, zone: Zone) -> None:
    _check_region(key, hole)
    outer = Region(polygon=zone.outline())
    if zone.area_px() <= 0 or gap_between(outer, hole) > 0 or _edges_cross(outer, hole):
        raise ZfdError(f"{key}: it must lie within its zone")


def _check_sensor(key: str, sensor: Sensor, arena: Arena) -> None:
    if sum(kind is not None for kind in (sensor.between, sensor.line, sensor.circle)) != 1:
        raise ZfdError(f"{key}: give exactly one of between, line and circle")
    for kind, pair in (("line", sensor.line), ("between", sensor.between)):
        if pair and pair[0] == pair[1]:
            raise ZfdError(f"{key}.{kind}: its two ends are the same")
    names = [zone.name for zone in arena.zones]
    for name in sensor.between or ():
        if name not in names:
            known = ", ".join(names) or "none"
            raise ZfdError(f"{key}.between: no zone is named {name!r} (zones here: {known})")


def _touch(first: Region, second: Region, reach_px: float) -> bool:
    return gap_between(first, second) <= reach_px or _edges_cross(first, second)


def _edges_cross(first: Region, second: Region) -> bool:
    return bool((_straddles(first, second) & _straddles(second, first).T).any())


def _straddles(lines: Region, edges: Region) -> np.ndarray:
    """Say, for each pair, whether an edge has its ends on opposite sides of a line."""
    starts, corners = np.array(lines.outline()), np.array(edges.outline())
    along = np.roll(starts, -1, axis=0) - starts
    offsets = corners[None] - starts[:, None]
    side = along[:, None, 0] * offsets[..., 1] - along[:, None, 1] * offsets[..., 0]
    return side * np.roll(side, -1, axis=1) < -1e-9
