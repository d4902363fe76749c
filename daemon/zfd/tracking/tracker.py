"""One frame in; a row for each fish and each arena out."""

from typing import NamedTuple

import numpy as np

from zfd.core.arrays import Array, Grey, Records
from zfd.core.events import Event
from zfd.core.kernel import kernel
from zfd.core.rows import ALONE, ARENA_ROW, BLIND_ROW, MISSING, MISSING_ROW, TRACK_ROW
from zfd.core.timing import clock_s
from zfd.layouts.geometry import label_arenas
from zfd.layouts.model import Layout
from zfd.tracking.body import Body
from zfd.tracking.calibration import Calibration
from zfd.tracking.following.step import follow_blobs
from zfd.tracking.following.tracks import new_arenas, new_tracks
from zfd.tracking.pixels.probes import relight
from zfd.tracking.scene.adapting import Scene
from zfd.tracking.scene.conditions import Conditions
from zfd.tracking.scene.finding import View
from zfd.tracking.segmenter import Segmenter

RESIZED, RESIZED_GUESS = 2.5, 1.4
"""Bodies that differ in area by more are other things: fish, or marks that never moved."""
GROWTH_S = 60.0
GROWTH_RATE = 0.1
"""Each GROWTH_S the typical body moves this far towards the tracked fish, which grow."""


class Tracked(NamedTuple):
    """One frame's TRACK_ROW for each track, ARENA_ROW for each arena, and events."""

    tracks: Records
    arenas: Records
    events: list[Event]


class Tracker:
    """Follows the fish of a layout that has its size and fish counts.

    Until it has a calibration it finds no fish. It keeps the last frame, so a caller must not
    write to a frame that it has passed in. `renewals` counts the changes of the whole scene.
    """

    def __init__(
        self, layout: Layout, calibration: Calibration | None, first_tracklet: int = 0
    ) -> None:
        self.layout = layout
        self.segmenter = Segmenter(label_arenas(layout)[0])
        self.tracks = new_tracks(layout.track_arenas())
        self.calibration: Calibration | None = None
        self.scene: Scene | None = None
        self.view: View | None = None
        self.renewals = 0
        self._arenas = new_arenas([a.fish or 0 for a in layout.arenas], self.segmenter.spans)
        self._conditions = Conditions([arena.name for arena in layout.arenas])
        self._tracklets = first_tracklet
        self._last: tuple[int, float] | None = None
        self._growth_s, self._interrupted = 0.0, False
        if calibration:
            self.adopt(calibration)

    def step(self, pixels: Grey, frame: int, time_s: float | None) -> Tracked:
        """Track one frame. `frame` skips the numbers of frames that were dropped."""
        now_s = clock_s(frame, time_s)
        last_frame, last_s = self._last or (frame - 1, now_s)
        self._last = frame, now_s
        steps, elapsed_s = frame - last_frame, now_s - last_s
        if self._interrupted:
            self.tracks["unseen_s"] += elapsed_s
            steps, elapsed_s, self._interrupted = max(steps, 2), 0.0, False
        scene, conditions = self.scene, self._conditions
        conditions.begin(frame, time_s, now_s)
        if scene is None:
            return self._find_nothing(elapsed_s)
        renewals = scene.renewals
        self.view = view = scene.view(pixels, elapsed_s)
        self.renewals += scene.renewals - renewals
        conditions.note_sight(view is None)
        conditions.note_shift(scene.shift)
        conditions.note_disturbance(view.disturbed if view else None)
        if view is None or view.disturbed is None:
            conditions.note_light(scene.level, scene.renewals > renewals)
        if view is None:
            return self._find_nothing(elapsed_s)
        rows = np.empty(len(self.tracks), TRACK_ROW)
        arenas = np.empty(len(self._arenas), ARENA_ROW)
        compared = view.previous is not None and steps == 1
        _describe_arenas(arenas, self.segmenter.activity, compared, conditions.disturbed)
        for final in (False, True):
            tracklets = follow_blobs(
                view.blobs, self.segmenter.runs, view.frame, view.background.ground,
                view.background.contrast, scene.body, scene.mirrors,
                self.layout.tracking.max_area_px or scene.finder.max_area_px(), steps, elapsed_s,
                final, self._arenas, self.tracks, rows, arenas, self._tracklets,
            )  # fmt: skip
            if tracklets >= 0:
                break
            lost = self.tracks[(self.tracks["blob"] < 0) & (self.tracks["state"] != MISSING)]
            self.view = view = scene.finder.look_closer(view, lost)
        self._tracklets = tracklets
        if view.disturbed is None:
            scene.background.learn(view.frame, elapsed_s, self.tracks, scene.body.length_px)
            self._follow_growth(scene, elapsed_s)
        return Tracked(rows, arenas, conditions.events)

    def interrupt(self) -> None:
        """Take note that frames are lacking for longer than any fish can be followed."""
        self.tracks["state"], self._interrupted = MISSING, True

    def adopt(self, calibration: Calibration) -> None:
        """Go on with another calibration. Tracks carry over if it describes the same fish."""
        guessed = self.calibration is not None and not self.calibration.proven
        old, scene = self.scene, Scene(calibration, self.segmenter, self.layout.tracking)
        self.calibration, self.scene = calibration, scene
        if old is None:
            return
        scene.shift = old.shift
        sign, ground = calibration.contrast.sign, scene.background.ground
        resized = scene.body.area_px / old.body.area_px
        most = RESIZED_GUESS if guessed else RESIZED
        if sign != old.background.contrast.sign or not 1 / most < resized < most:
            self.tracks = new_tracks(self.layout.track_arenas())
            return
        # A fish that rested through all the samples is in the new ground, but not in the old.
        # One that has never moved may be a mark, so the new calibration decides on it afresh.
        known = relight(old.background.ground, scene.probes.gains(ground, old.background.ground))
        for track in self.tracks[(self.tracks["state"] != MISSING) & self.tracks["has_moved"]]:
            box = np.s_[track["top"] : track["bottom"], track["left"] : track["right"]]
            ground[box] = sign * np.maximum(sign * ground[box], sign * known[box])
        scene.background.set_contrast(calibration.contrast)
        self.tracks["mass"] = 0

    def light(self, pixels: Grey) -> float:
        """Return the mean grey level of the frame just tracked."""
        return self.scene.level if self.scene else float(pixels[::16, ::16].mean())

    def _find_nothing(self, elapsed_s: float) -> Tracked:
        self.tracks["state"] = MISSING
        self.tracks["unseen_s"] += elapsed_s
        rows = np.full(len(self.tracks), MISSING_ROW)
        arenas = np.full(len(self.layout.arenas), BLIND_ROW)
        arenas["blind"] = self.scene is not None
        return Tracked(rows, arenas, self._conditions.events)

    def _follow_growth(self, scene: Scene, elapsed_s: float) -> None:
        self._growth_s += elapsed_s
        if self._growth_s < GROWTH_S:
            return
        self._growth_s = 0.0
        swimmers = self.tracks[(self.tracks["state"] == ALONE) & self.tracks["has_moved"]]
        if 2 * len(swimmers) > len(self.tracks):
            body = scene.body
            mass, length, width = (
                float(np.median(swimmers[name]) / getattr(body, name)) ** GROWTH_RATE
                for name in ("mass", "length_px", "width_px")
            )
            factors = mass, length * width, length, width
            scene.finder.body = Body(*(a * b for a, b in zip(body, factors, strict=True)))


@kernel
def _describe_arenas(rows: Records, activity: Array, compared: bool, disturbed: Array) -> None:
    for index in range(len(rows)):
        rows[index].activity_px = activity[index] if compared and not disturbed[index] else -1
        rows[index].disturbed, rows[index].blind = disturbed[index], False
