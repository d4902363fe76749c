"""Rows sorted by who they are of: a column follows a fish's name, and else its track."""

import numpy as np
from msgspec import structs

from zfd.core.arrays import Array
from zfd.core.kernel import kernel
from zfd.core.rows import MISSING, MISSING_ROW, Block
from zfd.formats.tracked import Tracked
from zfd.store.tables import tracklets_in

NONE = -1


class Individuals:
    """Sorts an input's successive blocks. A fish stays on its track until a name says otherwise.

    `layout` has spare columns where there are more names than tracks, as when a fish was replaced.
    """

    def __init__(self, tracked: Tracked) -> None:
        self._tracked, layout = tracked, tracked.layout
        self._arena_of_track = np.array(layout.track_arenas(), np.int64)
        spare = max(len(tracked.fish_names) - len(self._arena_of_track), 0)
        arenas = (structs.replace(arena, fish=(arena.fish or 0) + spare) for arena in layout.arenas)
        self.layout = structs.replace(layout, arenas=tuple(arenas))
        self._arena_of = np.array(self.layout.track_arenas(), np.int64)
        self._own_columns = np.arange(len(self._arena_of_track)) + spare * self._arena_of_track
        self._track_of = np.full(len(self._arena_of), NONE)
        self._track_of[self._own_columns] = np.arange(len(self._own_columns))
        self._name_of = np.full(len(self._arena_of), NONE)
        self._ids = {name: index for index, name in enumerate(tracked.fish_names)}
        self._named_frames, self._seen_frames = np.zeros((2, len(self._arena_of)), np.int64)

    def sort(self, block: Block) -> Block:
        """Return a block with a column for each individual.

        A fish is missing in the frame in which it changes track, so that the jump is no step.
        """
        if not self._ids:
            return block
        names, tracklets = self._tracked.names(block), tracklets_in(block)
        ids = np.array([self._ids.get(names.get(t) or "", NONE) for t in tracklets.tolist()])
        sources = _follow_names(
            ids[tracklets.searchsorted(block.tracks["tracklet"])], self._arena_of_track,
            self._arena_of, self._track_of, self._name_of, self._named_frames,
        )  # fmt: skip
        rows = np.take_along_axis(block.tracks, sources, axis=1)
        rows[sources == NONE] = MISSING_ROW
        self._seen_frames += (rows["state"] != MISSING).sum(axis=0)
        return block._replace(tracks=rows)

    def named_shares(self) -> Array | None:
        """Return the share of each column's positions that bore its name; None with no names."""
        return (
            np.minimum(self._named_frames / np.maximum(self._seen_frames, 1), 1)
            if self._ids
            else None
        )

    def names(self) -> list[str | None]:
        """Return each column's name, from the blocks sorted so far."""
        return [self._tracked.fish_names[at] if at != NONE else None for at in self._name_of]

    def labels(self) -> list[str | None]:
        """Return each column's name or else its track's number; None for an unused spare."""
        numbers = dict(zip(self._own_columns.tolist(), range(len(self._own_columns)), strict=True))
        return [
            name or (str(self._tracked.first_track + numbers[at]) if at in numbers else None)
            for at, name in enumerate(self.names())
        ]


@kernel
def _column_for(name: int, own: int, arena_of: Array, name_of: Array) -> int:
    """Return the column of a name that shows in column `own`, giving it one if it has none."""
    free = own if name_of[own] == NONE else NONE
    for column in range(len(name_of)):
        if arena_of[column] == arena_of[own]:
            if name_of[column] == name:
                return column
            if free == NONE and name_of[column] == NONE:
                free = column
    if free != NONE:
        name_of[free] = name
    return free


@kernel
def _follow_names(
    names: Array, track_arenas: Array, arena_of: Array, track_of: Array, name_of: Array,
    named_frames: Array,
) -> Array:  # fmt: skip
    """Return the track that fills each column in each frame, or NONE. `names` is by track."""
    sources = np.empty((len(names), len(track_of)), np.int64)
    column_of = np.empty(len(track_arenas), np.int64)
    for column, track in enumerate(track_of):
        if track != NONE:
            column_of[track] = column
    for row in range(len(names)):
        for column, track in enumerate(track_of):
            sources[row, column] = track
        for track, name in enumerate(names[row]):
            own = column_of[track]
            if name == NONE:
                continue
            column = own if name_of[own] == name else _column_for(name, own, arena_of, name_of)
            holder = track_of[column]
            if column != own:
                if column == NONE or (holder != NONE and names[row, holder] == name):
                    continue
                track_of[own], track_of[column], column_of[track] = holder, track, column
                if holder != NONE:
                    column_of[holder] = own
                sources[row, own] = sources[row, column] = NONE
            named_frames[column] += 1
    return sources
