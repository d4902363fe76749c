"""A user's corrections, which lie beside the rows and are applied as those are read.

A swap of tracks says that the tracker exchanged two animals at one frame. A piece gives part of a
tracklet its name; it is read as a tracklet of its own, numbered from FIRST_PIECE.
"""

import sqlite3
from bisect import bisect_right
from typing import Literal, NamedTuple

import numpy as np
from msgspec import structs

from zfd.core.events import Event
from zfd.core.rows import Block
from zfd.store.header import Header

FIRST_PIECE = 10**12
LAST_FRAME = 2**62

Kind = Literal["tracks", "names"]


class Piece(NamedTuple):
    """The frames first ≤ frame < end of a stored tracklet, and who that is."""

    tracklet: int
    first_frame: int
    end_frame: int
    fish: str | None


class Corrections:
    """The corrections that hold in one snapshot of a recording."""

    def __init__(self, connection: sqlite3.Connection, header: Header) -> None:
        self._header = header
        self._swaps = connection.execute(
            "SELECT frame, stored_a, stored_b FROM corrections WHERE kind = 'tracks' AND NOT undone"
            " ORDER BY frame, id"
        ).fetchall()
        self._pieces = np.array(
            connection.execute(
                "SELECT pieces.id, tracklet, first_frame, end_frame FROM pieces JOIN corrections"
                " ON corrections.id = correction WHERE NOT undone ORDER BY pieces.id"
            ).fetchall(),
            np.int64,
        ).reshape(-1, 4)
        self._frames = [frame for frame, _, _ in self._swaps]
        self._shown: list[dict[int, int]] = [{}]
        for _, a, b in self._swaps:
            now = self._shown[-1]
            self._shown.append(now | {a: now.get(b, b), b: now.get(a, a)})

    def shown_tracks(self, frame: int) -> dict[int, int]:
        """Map each stored track that has been swapped by this frame to its corrected number."""
        return self._shown[bisect_right(self._frames, frame)]

    def correct_event(self, event: Event) -> Event:
        """Return an event with its track's corrected number."""
        track = self.shown_tracks(event.frame).get(event.track or 0)
        return structs.replace(event, track=track) if track else event

    def correct_block(self, setup: int, block: Block) -> Block:
        """Return a block with each animal in its right column, and with its pieces numbered."""
        if not (self._swaps or len(self._pieces)):
            return block
        frames, stored = block.frames["frame"], block.tracks["tracklet"]
        tracks = block.tracks.copy()
        near = (self._pieces[:, 2] <= frames[-1]) & (self._pieces[:, 3] > frames[0])
        for piece, tracklet, first, end in self._pieces[near].tolist():
            rows = slice(*frames.searchsorted([first, end]))
            tracks["tracklet"][rows][stored[rows] == tracklet] = FIRST_PIECE + piece
        first_track, count = self._header.setups[setup].first_track, tracks.shape[1]
        starts = sorted({0, *frames.searchsorted(self._frames).tolist()} - {len(frames)})
        for start, end in zip(starts, [*starts[1:], len(frames)], strict=True):
            order = np.arange(count)
            for track, shown in self.shown_tracks(int(frames[start])).items():
                if 0 <= track - first_track < count:
                    order[shown - first_track] = track - first_track
            tracks[start:end] = tracks[start:end, order]
        return block._replace(tracks=tracks)


def read_pieces(connection: sqlite3.Connection, numbers: list[int]) -> dict[int, Piece]:
    """Return what those of these tracklet numbers that are pieces stand for."""
    ids = ", ".join(str(number - FIRST_PIECE) for number in numbers if number >= FIRST_PIECE)
    rows = connection.execute(
        f"SELECT id, tracklet, first_frame, end_frame, fish FROM pieces WHERE id IN ({ids})"
    )
    return {FIRST_PIECE + piece: Piece(*rest) for piece, *rest in rows}
