"""Making, listing and undoing corrections."""

import math
import sqlite3
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from zfd.core.arrays import Array
from zfd.core.errors import ZfdError
from zfd.core.rows import Block
from zfd.store import journal
from zfd.store.corrections import LAST_FRAME, Corrections, Kind, Piece, read_pieces
from zfd.store.recording import Recording

NAMES_REACH_S = 3600.0
"""How far one exchange of names is followed."""
SAME_TIME_S = 1e-5


@dataclass(frozen=True)
class Correction:
    """Two fish, by their track numbers and names at the time, exchanged from `time_s`.

    An exchange of names ends with the frame at `last_s`; one of tracks has no end.
    """

    id: int
    kind: Kind
    frame: int
    time_s: float
    last_s: float | None
    track_a: int
    track_b: int
    fish_a: str | None
    fish_b: str | None
    written_utc: str


def list_corrections(recording: Recording) -> list[Correction]:
    """Return the corrections that hold, oldest first."""
    with recording.snapshot() as connection:
        columns = ", ".join(Correction.__annotations__)
        rows = connection.execute(f"SELECT {columns} FROM corrections WHERE NOT undone ORDER BY id")
        return [Correction(*row) for row in rows]


def swap(recording: Recording, time_s: float, track_a: int, track_b: int) -> int:
    """Exchange two fish from the frame at a time on, and return the correction's number.

    If either has a name, the names are exchanged for as long as they stay on these two tracks.
    Otherwise the tracks are exchanged for good.
    """
    start_s = time_s - SAME_TIME_S
    setup, block = next(recording.clocked_blocks(start_s, math.inf), (0, None))
    if block is None:
        raise ZfdError(f"the recording has no frame at {time_s:g} s")
    first_track = recording.header.setups[setup].first_track
    arenas = recording.layouts[setup].track_arenas()
    columns = [track_a - first_track, track_b - first_track]
    if not all(0 <= column < len(arenas) for column in columns) or track_a == track_b:
        last_track = first_track + len(arenas) - 1
        raise ZfdError(f"choose two different tracks from {first_track} to {last_track}")
    if arenas[columns[0]] != arenas[columns[1]]:
        raise ZfdError(f"tracks {track_a} and {track_b} are in different arenas, and cannot swap")
    frame, time_s = int(block.frames["frame"][0]), float(block.clock_s()[0])
    tracklets, names = block.tracks["tracklet"][0, columns].tolist(), recording.names(block)
    fish = [names.get(tracklet) for tracklet in tracklets]
    if any(fish):
        if min(tracklets) < 0:
            raise ZfdError("one of the two is not seen in this frame; choose a frame with both")
        pieces, last_s = _exchanged_names(recording, setup, start_s, columns, tracklets, fish)
    else:  # neither tracklet is one animal after all, unless it starts here
        pieces, last_s = [Piece(t, frame, LAST_FRAME, None) for t in tracklets if t >= 0], None
    with journal.editing(recording.folder) as connection:
        shown = Corrections(connection, recording.header).shown_tracks(frame)
        stored = {number: track for track, number in shown.items()}
        (number,) = connection.execute(
            "INSERT INTO corrections (kind, frame, time_s, last_s, track_a, track_b, fish_a,"
            " fish_b, stored_a, stored_b) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
            (
                "names" if any(fish) else "tracks", frame, time_s, last_s, track_a, track_b, *fish,
                stored.get(track_a, track_a), stored.get(track_b, track_b),
            ),
        ).fetchone()  # fmt: skip
        earlier = read_pieces(connection, [piece.tracklet for piece in pieces])
        connection.executemany(
            "INSERT INTO pieces (correction, tracklet, first_frame, end_frame, fish)"
            " VALUES (?, ?, ?, ?, ?)",
            [(number, *_as_stored(connection, piece, earlier)) for piece in pieces],
        )
    return int(number)


def undo(folder: Path, number: int) -> None:
    """Take a correction back. Names that a later one has moved on must be put back first."""
    with journal.editing(folder) as connection:
        later = connection.execute(
            "SELECT max(later.correction) FROM pieces own, pieces later, corrections"
            " WHERE own.correction = ?1 AND later.correction > ?1 AND NOT undone"
            " AND corrections.id = later.correction AND kind = 'names'"
            " AND later.first_frame < own.end_frame AND own.first_frame < later.end_frame"
            " AND (later.tracklet = own.tracklet OR later.fish = own.fish)",
            (number,),
        ).fetchone()[0]
        if later:
            raise ZfdError(f"correction {later} builds on this one; undo that first")
        if not connection.execute(
            "UPDATE corrections SET undone = 1 WHERE id = ? AND NOT undone", (number,)
        ).rowcount:
            raise ZfdError(f"there is no correction {number}")


def _as_stored(connection: sqlite3.Connection, piece: Piece, earlier: dict[int, Piece]) -> Piece:
    """Return a piece of its stored tracklet. An open one ends where another correction starts."""
    piece = piece._replace(tracklet=earlier.get(piece.tracklet, piece).tracklet)
    if piece.end_frame < LAST_FRAME:
        return piece
    (following,) = connection.execute(
        "SELECT min(first_frame) FROM pieces JOIN corrections ON corrections.id = correction"
        " WHERE tracklet = ? AND first_frame > ? AND NOT undone",
        piece[:2],
    ).fetchone()
    return piece._replace(end_frame=following or LAST_FRAME)


def _exchanged_names(
    recording: Recording,
    setup: int,
    start_s: float,
    columns: list[int],
    tracklets: list[int],
    fish: list[str | None],
) -> tuple[list[Piece], float]:
    """Return the pieces, and the time of the last frame before the names part from the tracks."""
    spans: dict[int, Piece] = {}
    last_s = start_s
    for index, block in recording.clocked_blocks(start_s, start_s + NAMES_REACH_S):
        if index != setup:
            break
        bearers, over = _bearers(block, recording.names(block), columns, tracklets, fish)
        count = int(over.argmax()) if over.any() else len(over)
        frames = block.frames["frame"][:count]
        for column, bears, new_name in zip(columns, bearers, fish[::-1], strict=True):
            own = np.where(bears, block.tracks["tracklet"][:, column], -1)[:count]
            for tracklet in np.unique(own[own >= 0]).tolist():
                first, last = frames[own == tracklet][[0, -1]].tolist()
                first = spans[tracklet].first_frame if tracklet in spans else first
                spans[tracklet] = Piece(tracklet, first, last + 1, new_name)
        last_s = float(block.clock_s()[count - 1]) if count else last_s
        if count < len(over):
            break
    return list(spans.values()), last_s


def _bearers(
    block: Block,
    names: dict[int, str | None],
    columns: list[int],
    tracklets: list[int],
    fish: list[str | None],
) -> tuple[list[Array], Array]:
    """Mark the frames in which each track bears its label, and those in which a label has moved.

    The label of a fish with no name is its tracklet.
    """
    numbers = block.tracks["tracklet"]
    named = np.isin(numbers, [tracklet for tracklet, name in names.items() if name])
    bearers, over = [], np.zeros(len(numbers), bool)
    for column, tracklet, name in zip(columns, tracklets, fish, strict=True):
        labelled = [t for t, given in names.items() if given == name] if name else [tracklet]
        bears = np.isin(numbers, labelled)
        own = bears[:, column]
        over |= ~own & (named[:, column] | bears.any(axis=1) | (name is None))
        bearers.append(own)
    return bearers, over
