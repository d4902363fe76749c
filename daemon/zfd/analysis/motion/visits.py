"""The live zone accounting, read off at the edges of intervals."""

import numpy as np

from zfd.analysis.motion.movement import VISIT
from zfd.analysis.motion.pieces import Piece
from zfd.core.arrays import Array, Records
from zfd.layouts import passages
from zfd.layouts.accounting import Accountant, Ledger
from zfd.layouts.model import Layout

MAX_SEQUENCE = 100_000
"""Entries kept in order for each track: days in a maze."""


class Visits:
    """Zone times, entries and crossings for the intervals between `edges_s`."""

    def __init__(self, layout: Layout, edges_s: Array, raw: bool, keep_order: bool) -> None:
        self._accountant = Accountant(layout, raw=raw)
        self._edges_s, self._keep_order = edges_s, keep_order
        self._ledgers: list[Ledger] = []
        self._counts = any(arena.zones or arena.sensors for arena in layout.arenas)
        self._first_s = self._last_s = self._last_end_s = np.nan
        self.entered: list[list[tuple[float, int]]] = [[] for _ in layout.track_arenas()]
        """With `keep_order`: the time and the stay of each track's entries."""

    def add(self, piece: Piece) -> Records:
        """Take the next piece, and return its VISITs by track and then by time."""
        if not self._counts:
            return np.empty(0, VISIT)
        self._first_s = np.fmin(self._first_s, piece.times_s[0])
        due_s = self._edges_s[len(self._ledgers) :]
        due_s = due_s[: due_s.searchsorted(piece.times_s[-1], "right")]
        found, first = [], 0
        for edge_s, end in zip(due_s, piece.times_s.searchsorted(due_s), strict=True):
            found += self._follow(piece, slice(first, end))
            self._read_off(edge_s)
            first = end
        found += self._follow(piece, slice(first, None))
        visits = np.array(found, VISIT)
        for track, time_s, stay, held in found if self._keep_order else ():
            if held and len(self.entered[track]) < MAX_SEQUENCE:
                self.entered[track].append((time_s, stay))
        return visits[np.argsort(visits["track"], kind="stable")]

    def intervals(self) -> Ledger:
        """Return each interval's account, once all pieces are in. Latencies are times."""
        for edge_s in self._edges_s[len(self._ledgers) :]:
            self._read_off(edge_s)
        time_s, entries, latency_s, crossings = map(np.array, zip(*self._ledgers, strict=True))
        entries[0] = crossings[0] = 0  # the frame that is showing at the start belongs to it
        sums = (np.diff(totals, axis=0) for totals in (time_s, entries, crossings))
        return Ledger(next(sums), next(sums), latency_s[-1] + self._first_s, next(sums))

    def _follow(self, piece: Piece, rows: slice) -> list[tuple[int, float, int, bool]]:
        times_s = piece.times_s[rows]
        if not len(times_s):
            return []
        self._last_s, self._last_end_s = times_s[-1], piece.ends_s[rows][-1]
        return [
            (track, times_s[row], stay, kind == passages.ENTER)
            for row, track, kind, stay, _ in self._accountant.follow(
                piece.frames[rows], times_s, piece.x_px[rows], piece.y_px[rows]
            )
            if kind != passages.CROSS
        ]

    def _read_off(self, edge_s: float) -> None:
        last_s = np.nan_to_num(np.minimum(edge_s, self._last_end_s) - self._last_s)
        self._ledgers.append(self._accountant.ledger(float(last_s)))
