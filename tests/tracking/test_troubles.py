"""Each simulated trouble, read as a file and watched as a camera."""

import numpy as np
import pytest

from tests.scenes import agreement, follower, simulate, track
from zfd.core.rows import ALONE, MERGED, MISSING
from zfd.layouts.fitting import LayoutChoice
from zfd.service.preparing import prepare
from zfd.sim.spec import TROUBLES, TankSpec
from zfd.sim.tank import NUDGE_PX, SimTank
from zfd.tracking.background import Background
from zfd.tracking.tracker import Tracker

both_modes = pytest.mark.parametrize("live", [False, True], ids=["file", "live"])
FIRST, SECOND = 120, 240
"""The frames at which the middle third of a scene starts and ends."""


@both_modes
@pytest.mark.parametrize("fish", [1, 6])
@pytest.mark.parametrize("trouble", TROUBLES)
def test_fish_and_nothing_else_are_followed(trouble, fish, live):
    result, truth, length_px = simulate(trouble, fish=fish, live=live)
    recall, precision = agreement(result.places, truth, 0.3 * length_px)
    assert recall >= (0.9 if trouble == "hand" else 0.99)  # a fish that touches the hand is lost
    assert precision >= 0.99


@pytest.mark.parametrize(
    "scene",
    [
        {"light_fish": True},
        {"noise": 20},
        {"length_px": 12},
        {"length_px": 110, "fish": 3},
        {"fps": 8, "duration_s": 30},
        {"fps": 120, "duration_s": 3},
    ],
    ids=str,
)
def test_one_set_of_defaults_serves_other_pictures(scene):
    result, truth, length_px = simulate(seed=3, **scene)
    assert min(agreement(result.places, truth, 0.3 * length_px)) >= 0.98


def test_positions_and_headings_are_those_drawn():
    result, truth, length_px = simulate(fish=1)
    assert np.linalg.norm(result.places - truth, axis=-1).max() < 0.08 * length_px
    dx, dy = np.diff(truth[:, 0], axis=0).T
    turn = np.radians(result.tracks["heading_deg"][1:, 0]) - np.arctan2(-dy, dx)
    assert np.mean(np.cos(turn[np.hypot(dx, dy) > 2]) > 0.9) > 0.9


@both_modes
def test_fish_that_rests_for_an_hour_stays_tracked_and_leaves_no_ghost(live):
    tank = SimTank(TankSpec(fish=1, width=320, height=240, troubles=("rest",), duration_s=8))
    frames, truth = zip(*tank.frames(), strict=True)
    order = [*range(65), *np.resize(np.arange(65, 175), 3600 * 5), *range(175, 240)]
    result = track([frames[index] for index in order], LayoutChoice(fish=1), fps=5, live=live)
    errors_px = np.linalg.norm(result.places - np.array(truth)[order], axis=-1)
    assert errors_px[15:].max() < 0.15 * tank.scenery.length_px
    assert not result.arenas["spare"][-60:].any()


@both_modes
@pytest.mark.parametrize("trouble", ["flicker", "drift", "switch", "infrared", "blackout", "nudge"])
def test_change_of_light_or_place_invents_no_movement(trouble, live):
    result, truth, length_px = simulate("frozen", trouble, fish=2, live=live, seed=1)
    alone = np.linalg.norm(truth[:, 0] - truth[:, 1], axis=-1) > 1.5 * length_px
    alone[: 75 * live] = False  # a camera may need two seconds to find a fish that never moves
    places = follower(result, truth, 0, 100)[alone]
    assert np.isfinite(places).mean() > 0.95
    assert np.nanmax(np.abs(places - np.nanmedian(places, axis=0))) < 0.06 * length_px


@both_modes
@pytest.mark.parametrize(
    ("trouble", "expected"),
    [
        ("flicker", []),
        ("switch", [("light", FIRST), ("light", SECOND)]),
        ("infrared", [("light", FIRST), ("light", SECOND)]),
        ("blackout", [("blind", FIRST), ("light", FIRST), ("sighted", SECOND), ("light", SECOND)]),
        ("nudge", [("nudge", 180)]),
    ],
)
def test_changes_are_events_at_their_frames(trouble, expected, live):
    result, _, _ = simulate(trouble, live=live)
    assert [(event.kind, event.frame) for event in result.events] == expected
    if trouble == "nudge":
        assert (result.events[0].dx_px, result.events[0].dy_px) == NUDGE_PX


@both_modes
def test_tracking_resumes_after_a_minute_of_black(live):
    result, truth, length_px = simulate(
        "blackout", duration_s=180, fps=6, width=320, height=240, fish=3, live=live
    )
    assert (result.tracks["state"][360:720] == MISSING).all()
    assert (result.arenas["activity_px"][360:721] == -1).all()
    assert min(agreement(result.places[722:], truth[722:], 0.3 * length_px)) >= 0.97


@both_modes
def test_hand_marks_its_stretch_as_disturbed(live):
    disturbed = simulate("hand", live=live)[0].arenas["disturbed"][:, 0]
    assert disturbed[FIRST + 15 : SECOND - 15].all()
    assert not disturbed[:FIRST].any()
    assert not disturbed[SECOND + 20 :].any()


@both_modes
def test_hidden_fish_is_missing_even_among_bubbles_and_food(live):
    result, _, _ = simulate("shelter", "bubbles", "food", fish=1, live=live)
    assert (result.tracks["state"][FIRST:SECOND] == MISSING).all()
    assert (result.tracks["state"][SECOND:] != MISSING).all()


@both_modes
def test_darting_fish_keeps_its_track(live):
    result, truth, length_px = simulate("darts", fish=3, live=live)
    darts = np.flatnonzero(np.linalg.norm(np.diff(truth[:, 0], axis=0), axis=1) > 2 * length_px)
    assert len(darts) >= 4
    for frame in darts[darts < len(truth) - 3]:
        after = follower(result, truth, 0, frame)[frame + 2]
        assert np.linalg.norm(after - truth[frame + 2, 0]) < 0.3 * length_px


def test_tracklet_is_always_one_fish():
    result, truth, length_px = simulate(fish=10, duration_s=30, seed=2)
    assert (result.tracks["state"] == MERGED).mean() > 0.05
    nearest = np.linalg.norm(result.places[:, :, None] - truth[:, None], axis=-1).argmin(axis=-1)
    alone = result.tracks["state"] == ALONE
    pairs = np.unique([result.tracks["tracklet"][alone], nearest[alone]], axis=1)
    assert len(set(pairs[0])) == pairs.shape[1]
    assert min(agreement(result.places, truth, 0.3 * length_px)) >= 0.99


def test_crossing_leaves_a_third_fish_its_tracklet():
    result, truth, length_px = simulate(fish=5, duration_s=30, seed=4)
    apart = np.sort(np.linalg.norm(result.places[:, :, None] - truth[:, None], axis=-1), axis=-1)
    clear = apart[..., 1] > 1.5 * length_px
    others_merged = (result.tracks["state"] == MERGED).any(axis=1, keepdims=True)
    watched = clear[1:] & clear[:-1] & others_merged[1:]
    assert watched.sum() > 100
    assert not np.diff(result.tracks["tracklet"], axis=0)[watched].any()


def test_fish_that_is_not_there_is_not_invented():
    result, truth, length_px = simulate(fish=3, given=5)
    assert min(agreement(result.places, truth, 0.3 * length_px)) >= 0.99


@pytest.mark.parametrize("fish", [1, 4, 15])
def test_number_of_fish_is_estimated(fish):
    frames = [frame for frame, _ in SimTank(TankSpec(fish=fish, duration_s=6)).frames()]
    assert track(frames, LayoutChoice()).layout.arenas[0].fish == fish


@both_modes
def test_each_well_keeps_its_larva_and_an_empty_one_stays_empty(live):
    result, truth, length_px = simulate(
        "switch", "frozen", plate="plate-24", empty_wells=2, live=live
    )
    errors_px = np.linalg.norm(result.places[:, :22] - truth, axis=-1)
    assert np.mean(errors_px < 0.3 * length_px) >= 0.99
    assert (result.tracks["state"][:, 22:] == MISSING).all()
    activity = np.median(result.arenas["activity_px"], axis=0)
    assert (activity[[0, 22, 23]] == 0).all()
    assert (activity[1:22] > 3).all()


def test_fish_that_gets_into_the_background_is_taken_out_again():
    tank = SimTank(TankSpec(fish=1, troubles=("rest",), duration_s=4))
    frames, truth = zip(*tank.frames(), strict=True)
    tracker = Tracker(*prepare(LayoutChoice(fish=1), list(frames[::6]))[:2])
    for index, frame in enumerate(frames[:80]):
        if index == 50:
            tracker.scene.background = Background(frame, tracker.scene.background.contrast)
        (row,) = tracker.step(frame, index, index / 30).tracks
        assert np.linalg.norm((row["x_px"], row["y_px"]) - truth[index][0]) < 5
