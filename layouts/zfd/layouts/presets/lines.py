"""The long straight lines of a picture that run roughly down it, or roughly across it."""

from typing import NamedTuple

import numpy as np

from zfd.core.arrays import Array
from zfd.layouts.presets.edges import NEAR_PX, SIDE_PX, Edges, turning

MOST_LINES = 18
MAX_LEAN = 0.3
"""About 17°, which allows for a tapered tank and a tilted camera together."""
MIN_POINTS = 35
REACH_PX = 3 * SIDE_PX // 2
"""No point of a turned picture lies further from its corner."""


class Lines(NamedTuple):
    """Along `axis` (0 is x), line i lies at start[i] + lean[i] × the other coordinate.

    Lines that are not `real` are the picture's borders. `covered` and `slopes` are running sums
    along each line, of the pixels that have an edge and of those edges' slopes.
    """

    axis: int
    start: Array
    lean: Array
    real: Array
    covered: Array
    slopes: Array

    def along(self, line: Array, first: Array, end: Array) -> tuple[Array, Array, Array]:
        """Return a stretch's length with an edge, the sum of its slopes, and its whole length."""
        low, high = (np.clip(at + REACH_PX, 0, 2 * REACH_PX).astype(int) for at in (first, end))
        covered = self.covered[line, high] - self.covered[line, low]
        return covered, self.slopes[line, high] - self.slopes[line, low], high - low

    def beyond(self, points: Array, upper: int) -> Array:
        """Return the share of the points that lies below each line or, if `upper`, above it."""
        across, along = points[:, [self.axis]], points[:, [1 - self.axis]]
        past = (self.start + self.lean * along - across) * (-1) ** upper
        return (past > NEAR_PX).sum(axis=0) / max(len(points), 1)


def long_lines(edges: Edges, turn: float, axis: int) -> Lines:
    """Return the lines of the picture turned back by `turn`, and its borders if that is 0."""
    points, normals = (each @ turning(-turn) for each in (edges.points, edges.normals))
    facing = np.abs(normals[:, axis]) > 0.9
    across, along = points[facing, axis], points[facing, 1 - axis]
    leans = np.arange(-MAX_LEAN, MAX_LEAN, 0.005)
    bins = (across - leans[:, None] * along + REACH_PX).round().astype(int)
    bins += 2 * REACH_PX * np.arange(len(leans))[:, None]
    votes = np.bincount(bins.ravel(), minlength=2 * REACH_PX * len(leans))
    free = np.ones(len(across), bool)
    low, high = (-REACH_PX, REACH_PX) if turn else (-0.5, edges.picture.shape[1 - axis] - 0.5)
    found, profiles = [(low, 0.0), (high, 0.0)], [np.zeros(2 * REACH_PX + 1)] * 2
    while len(found) < MOST_LINES + 2:
        peak = int((votes[:-1] + votes[1:]).argmax())
        own = free & (np.abs(bins[peak // (2 * REACH_PX)] - peak - 0.5) < 2)
        if own.sum() < MIN_POINTS or np.ptp(along[own]) < MIN_POINTS / 2:
            break
        lean, start = np.polyfit(along[own], across[own], 1)
        near = np.abs(start + lean * along - across) <= NEAR_PX
        profile = np.zeros(2 * REACH_PX + 1)
        for shift in (0, 1):  # the pixels of a slanting edge are more than one apart
            at = (along[near] + REACH_PX).astype(int) + shift
            np.maximum.at(profile, at, edges.slopes[facing][near])
        found.append((start, lean))
        profiles.append(profile)
        votes -= np.bincount(bins[:, own].ravel(), minlength=len(votes))
        free &= ~own
    real = (np.arange(len(found)) >= 2) | bool(turn)
    slopes = np.array(profiles)
    starts, slants = np.array(found).T
    return Lines(axis, starts, slants, real, (slopes > 0).cumsum(axis=1), slopes.cumsum(axis=1))
