"""Finding a round tank, of which the picture may cut some off."""

from typing import NamedTuple

import cv2
import numpy as np

from zfd.core.arrays import Array
from zfd.layouts.presets.edges import DOUBT_SHARE, MIN_AREA, NEAR_PX, STRAY_SHARE, Edges

SECTORS = 120
MIN_COVER = 0.75
"""Edges follow the wall for this share of the part that is in the picture."""
MIN_IN_VIEW = 0.5
WOBBLE = 0.025
"""How far a wall may stray from a circle, as a share of its radius."""
ROUGH_PX = 1.3
"""Edges that lie near a circle by chance jump by more than this from sector to sector."""
INNER_RADIUS = 0.78
"""A ring with this share of the outermost one's radius is part of the same wall."""


class Ring(NamedTuple):
    """A circle, the length of edge along it, and those edges' usual slope."""

    centre: Array
    radius: float
    score: float
    slope: float


def find_circle(edges: Edges, seen: Array) -> Ring | None:
    """Return the inner face of a round wall that holds the fish `seen`, if there is one."""
    if len(edges.points) < SECTORS:
        return None
    centre = _where_normals_meet(edges)
    least = np.sqrt(MIN_AREA * edges.picture.size / np.pi)
    radii = np.hypot(*(edges.points - centre).T)
    facing = np.abs(((edges.points - centre) * edges.normals).sum(axis=1)) > 0.97 * radii
    counts = np.bincount((radii[facing & (radii > least)] / 3).astype(int))
    tried = (_follow(edges, centre, 3 * step + 1.5) for step in np.argsort(-counts)[:12])

    def strays(ring: Ring) -> float:
        return (np.hypot(*(seen - ring.centre).T) > ring.radius + NEAR_PX).sum() / max(len(seen), 1)

    rings = [ring for ring in tried if ring and strays(ring) <= STRAY_SHARE]
    if not rings:
        return None
    outer = max(rings, key=lambda ring: ring.radius)
    rings = [ring for ring in rings if strays(ring) <= strays(outer) + DOUBT_SHARE]
    if len(seen):  # the outermost may be a tray's
        innermost = min(ring.radius for ring in rings)
        rings = [ring for ring in rings if ring.radius * INNER_RADIUS <= innermost]
    widest, steepest = max(ring.radius for ring in rings), max(ring.slope for ring in rings)
    wall = [r for r in rings if r.radius >= INNER_RADIUS * widest and r.slope >= steepest / 2]
    inner = min(wall or [outer], key=lambda ring: ring.radius)
    return inner._replace(score=max(ring.score for ring in rings))


def _where_normals_meet(edges: Edges) -> Array:
    height, width = edges.picture.shape
    some = slice(None, None, len(edges.points) // 4000 + 1)
    steps = np.arange(30, 0.7 * max(height, width), 2)
    steps = np.concatenate([-steps, steps])[:, None, None]
    x, y = ((edges.points[some] + steps * edges.normals[some]) // 2).astype(int).reshape(-1, 2).T
    rows, columns = height // 2, width // 2
    inside = (x >= 0) & (x < columns) & (y >= 0) & (y < rows)
    votes = np.bincount((y * columns + x)[inside], minlength=rows * columns).astype(np.float32)
    peak = cv2.minMaxLoc(cv2.GaussianBlur(votes.reshape(rows, columns), (0, 0), 2))[3]
    return 2 * np.array(peak) + 1.0


def _follow(edges: Edges, centre: Array, radius: float) -> Ring | None:
    """Fit a circle to the edges nearest to a rough one."""
    for slack in (3, 2, 1, 1):
        offsets = edges.points - centre
        radii = np.hypot(*offsets.T)
        apart = np.abs(radii - radius)
        facing = np.abs((offsets * edges.normals).sum(axis=1)) > 0.95 * radii
        near = np.flatnonzero(facing & (apart <= slack * max(WOBBLE * radius, NEAR_PX)))
        near = near[apart[near].argsort()]
        sectors = np.arctan2(*offsets[near].T) * SECTORS // (2 * np.pi) % SECTORS
        near = near[np.unique(sectors, return_index=True)[1]]
        if len(near) < MIN_COVER * MIN_IN_VIEW * SECTORS:
            return None
        points = edges.points[near]
        design = np.column_stack([2 * points, np.ones(len(points))])
        fit = np.linalg.lstsq(design, (points**2).sum(axis=1))[0]
        centre, radius = fit[:2], float(np.sqrt(fit[2] + fit[:2] @ fit[:2]))
    angles = np.linspace(0, 2 * np.pi, SECTORS, endpoint=False)
    around = centre + radius * np.column_stack([np.cos(angles), np.sin(angles)])
    in_view = ((around > 1) & (around < np.array(edges.picture.shape[::-1]) - 2)).all(axis=1).sum()
    if in_view < MIN_IN_VIEW * SECTORS or len(near) < MIN_COVER * in_view:
        return None
    distances = np.hypot(*(points - centre).T)
    if np.abs(np.diff(distances)).mean() > ROUGH_PX:
        return None
    score = (3 * len(near) - 2 * in_view) * 2 * np.pi * radius / SECTORS
    # A wall that is not quite round is taken at its widest.
    reach = float(np.quantile(distances, 0.9))
    return Ring(centre, reach, float(score), float(np.median(edges.slopes[near])))
