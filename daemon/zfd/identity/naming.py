"""Naming the tracklets of a running recording, and correcting the recent ones."""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from zfd.core.arrays import Array, Record
from zfd.identity.assignment import UNNAMED, assign_fish, staying_evidence, tracklet_evidence
from zfd.identity.glimpses import TRACKLET, Glimpses

OPEN_TRACKLETS = 16
"""A track's latest tracklets, which later evidence may still correct. Older names are final."""
JUDGED_CROPS = 200
"""For each track: the recent crops from which the accuracy is estimated."""


class Named(NamedTuple):
    """A tracklet's fish, as a number; and the one it had before, if it is a correction."""

    tracklet: int
    track: int
    first_frame: int
    fish: int | None
    confidence: float
    corrects: int | None


@dataclass(slots=True)
class _Open:
    row: Record
    sums: Array
    prior: Array
    """What the tracklets that are no longer open say of it."""
    crops: int = 0
    column: int = UNNAMED


class Namer:
    """Takes the evidence of one tank in time order. `fish` has the number of each of its
    columns."""

    def __init__(self, fish: list[int], tracks: int) -> None:
        self.fish = fish
        self._tracks: list[deque[_Open]] = [deque() for _ in range(tracks)]
        self._open: dict[int, _Open] = {}
        self._votes: deque[tuple[_Open, int]] = deque(maxlen=JUDGED_CROPS * tracks)

    def add(self, glimpses: Glimpses, evidence: Array) -> list[Named]:
        """Take glimpses and the evidence of their crops; return the names that are new."""
        for row in glimpses.tracklets.tolist():
            if row[0] not in self._open:
                columns = len(self.fish) + 1
                self._open[row[0]] = _Open(row, np.zeros(columns), np.zeros(columns))
                self._tracks[row[1]].append(self._open[row[0]])
            self._open[row[0]].row = row
        for owner, scores in zip(glimpses.owners.tolist(), evidence, strict=True):
            if (tracklet := self._open.get(owner)) is None:
                continue  # its name is final already
            tracklet.sums += scores
            tracklet.crops += 1
            self._votes.append((tracklet, int(scores[:-1].argmax()) if self.fish else 0))
        changes = self._assign() if self._open else []
        for track in self._tracks:
            while len(track) > OPEN_TRACKLETS:
                self._close(track.popleft(), track[0])
        return changes

    def accuracy(self) -> float | None:
        """Return the share of recent crops that, each alone, gave their tracklet's name."""
        if len(self._votes) < JUDGED_CROPS * len(self._tracks) / 2:
            return None
        right = sum(tracklet.column == vote for tracklet, vote in self._votes)
        return right / len(self._votes) / min(max(len(self.fish), 1) / len(self._tracks), 1)

    def switch(self, fish: list[int]) -> None:
        """Go on with another model or other fish. Old evidence counts as that of a few crops."""
        old = [self.fish.index(number) if number in self.fish else -1 for number in fish] + [-1]
        for tracklet in self._open.values():
            weight = min(OPEN_TRACKLETS / max(tracklet.crops, 1), 1.0)
            tracklet.sums, tracklet.prior = tracklet.sums[old] * weight, tracklet.prior[old]
            tracklet.crops = round(tracklet.crops * weight)
            was = self._number(tracklet.column)
            # A retired fish keeps the tracklets that it had; the rest will get new names.
            tracklet.column = fish.index(was) if was is not None and was in fish else UNNAMED
        self.fish = fish
        self._votes.clear()

    def _number(self, column: int) -> int | None:
        return None if column == UNNAMED else self.fish[column]

    def _assign(self) -> list[Named]:
        tracklets = list(self._open.values())
        sums, counts = np.array([t.sums for t in tracklets]), np.array([t.crops for t in tracklets])
        evidence = tracklet_evidence(sums, counts) + [t.prior for t in tracklets]
        rows = np.array([t.row for t in tracklets], TRACKLET)
        columns, confidences = assign_fish(rows, evidence, len(self._tracks))
        changes = []
        for tracklet, column, confidence in zip(
            tracklets, columns.tolist(), confidences.tolist(), strict=True
        ):
            if column != tracklet.column:
                fish, was = self._number(column), self._number(tracklet.column)
                number, track, first_frame, *_ = tracklet.row
                changes.append(Named(number, track, first_frame, fish, round(confidence, 4), was))
                tracklet.column = column
        return changes

    def _close(self, closed: _Open, following: _Open) -> None:
        number, _, first_frame, last_frame, *_ = closed.row
        del self._open[number]
        if closed.column != UNNAMED:
            following.prior[closed.column] += staying_evidence(following.row[-1])
            for other in self._open.values():
                if other.row[2] <= last_frame and first_frame <= other.row[3]:
                    other.prior[closed.column] = -np.inf
