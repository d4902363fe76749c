"""Each measure against simulated truth."""

import numpy as np
import pytest
from msgspec import structs

from bench.positions import LARVA_PX, Larva
from tests.analysis.paths import HALVES, LENGTH_PX, analysed, filmed, row, tank
from zfd.analysis.motion import pieces
from zfd.layouts.model import Zone
from zfd.sim.swimming import Shoal

RATES = pytest.mark.parametrize("fps", [10, 25, 60])


@RATES
@pytest.mark.parametrize("noise_px", [0.1, 0.5, 2.0])
@pytest.mark.parametrize("length_px", [LENGTH_PX, None])
def test_still_fish_under_noise_travels_no_distance(fps, noise_px, length_px):
    still = row(
        filmed([(0, 500, 300), (1200, 500, 300)], fps, noise_px),
        fps,
        tank(**HALVES),
        length_px=length_px,
    )
    assert (still.distance_cm, still.moving_s, still.sharp_turns, still.darts) == (0, 0, 0, 0)
    assert still.sleep_s == still.freezing_s == pytest.approx(1200)
    assert np.isnan(still.turn_angle_deg)


def test_position_that_flickers_between_whole_pixels_travels_no_distance():
    places = filmed([(0, 500.35, 300.35), (600, 500.35, 300.35)], noise_px=0.06).round()
    assert row(places, length_px=8).distance_cm == 0


@RATES
@pytest.mark.parametrize("cm_s", [0.1, 0.7, 3, 20])
def test_steady_swim_has_its_length_and_speed(fps, cm_s):
    time_s = 80 / cm_s
    swim = row(filmed([(0, 100, 300), (time_s, 900, 300)], fps, 0.2), fps)
    assert swim.distance_cm == pytest.approx(80 - cm_s / fps, rel=0.02)
    assert swim.mean_speed_cm_s == pytest.approx(cm_s, rel=0.02)
    assert swim.max_speed_cm_s < 1.4 * cm_s + 0.2
    assert swim.moving_s == pytest.approx(time_s * (cm_s > 1), abs=0.02 * time_s)
    assert swim.freezing_s == pytest.approx(time_s * (cm_s < 0.5), abs=0.02 * time_s)
    assert (swim.darts, swim.sleep_s, swim.sharp_turns) == (cm_s > 10, 0, 0)


@pytest.mark.parametrize("length_px", [LENGTH_PX, None])
def test_time_lapse_of_a_busy_fish_is_not_taken_for_noise(length_px):
    places = np.random.default_rng(0).uniform(100, 500, (2, 600, 1))
    found = row(places, 0.5, tank(px_per_cm=None), length_px=length_px)
    assert found.distance_px == pytest.approx(np.hypot(*np.diff(places, axis=1)).sum(), rel=0.01)
    assert found.sleep_s == 0


def test_larva_sleeps_and_swims_alike_at_any_frame_rate():
    larva = Larva(np.random.default_rng(1), 7200, sleepiness=3)
    for fps in (10, 25, 60):
        places = np.array(larva.at(np.arange(7200 * fps) / fps))[..., None]
        places += np.random.default_rng(fps).normal(0, 0.4, places.shape)
        found = row(places, fps, tank(px_per_cm=None), length_px=LARVA_PX)
        assert found.sleep_s == pytest.approx(larva.sleep_s, rel=0.002)
        assert found.distance_px == pytest.approx(larva.distance_px, rel=0.03)


def test_adult_swims_nearly_as_far_at_10_frames_a_second_as_at_60():
    shoal = Shoal(
        np.full((4, 2), 300.0), np.full((4, 2), 280.0), False, LENGTH_PX, np.random.default_rng(2)
    )
    truth = []
    for _ in range(60 * 120):
        shoal.swim(1 / 60, np.zeros(4, bool))
        truth.append(shoal.position.T)
    truth = np.stack(truth, axis=1)
    seen = truth + np.random.default_rng(3).normal(0, 0.5, truth.shape)
    fast, slow = (analysed(seen[:, :: 60 // fps], fps).summary for fps in (60, 10))
    true_cm = np.hypot(*np.diff(truth, axis=1)).sum(axis=0) / 10
    for summary in (fast, slow):
        assert summary.distance_cm.to_numpy() == pytest.approx(true_cm, rel=0.03)
    assert slow.moving_s.to_numpy() == pytest.approx(fast.moving_s.to_numpy(), rel=0.03)


@RATES
def test_bouts_have_their_times_and_counts(fps):
    stops = [(0, 100, 100), (5, 250, 100), (6.5, 250, 100), (10, 355, 100), (20, 355, 100)]
    stops += [(21, 555, 100), (25, 675, 100), (100, 675, 100), (101, 475, 100), (150, 475, 100)]
    found = row(filmed(stops, fps, 0.2), fps)
    assert (found.freezing_bouts, found.darts, found.sleep_bouts) == (3, 2, 1)
    assert found.freezing_s == pytest.approx(10 + 75 + 49, abs=0.5)
    assert found.sleep_s == pytest.approx(75, abs=0.25)
    assert found.moving_s == pytest.approx(14.5, abs=0.5)
    assert found.darting_s == pytest.approx(2, abs=0.25)
    assert found.max_speed_cm_s == pytest.approx(20, rel=0.1)


def test_sleep_is_found_across_bins_and_shared_among_them():
    stops = [(0, 100, 100), (50, 600, 100), (130, 600, 100), (180, 100, 100)]
    assert analysed(filmed(stops)).bins.sleep_s.tolist() == pytest.approx([10, 60, 10], abs=0.3)


@pytest.mark.parametrize("dropped", [False, True])
def test_gap_adds_no_distance_speed_visit_or_sleep(dropped):
    places = filmed([(0, 100, 100), (40, 100, 100), (70, 900, 100), (110, 900, 100)], noise_px=0.3)
    frames, lost = np.arange(places.shape[1]), np.s_[40 * 30 : 70 * 30]
    if dropped:
        places, frames = np.delete(places, lost, 1), np.delete(frames, lost)
    else:
        places[:, lost] = np.nan
    tables = analysed(places, 30, tank(**HALVES), frames, bin_s=10)
    found = tables.summary.iloc[0]
    assert (found.distance_cm, found.max_speed_cm_s, found.sleep_s, found.entries_top) == (
        0,
        0,
        0,
        1,
    )
    assert (found.missing_s, found.time_s_top) == pytest.approx((30, 80))
    assert tables.bins.missing_s.tolist() == pytest.approx([0] * 4 + [10] * 3 + [0] * 4, abs=1e-6)
    assert tables.bins.distance_cm.isna().tolist() == [False] * 4 + [True] * 3 + [False] * 4


def test_rest_on_both_sides_of_a_long_gap_is_not_joined_into_sleep():
    places = filmed([(0, 100, 100), (110, 100, 100)])
    places[:, 40 * 30 : 70 * 30] = np.nan
    assert row(places).sleep_s == 0


@pytest.mark.parametrize("cm_s", [0, 0.2, 5])
def test_lost_frames_cost_their_own_time_and_no_more(cm_s):
    time_s = 80 / cm_s if cm_s else 300
    places = filmed([(0, 100, 100), (time_s, 100 + 800 * bool(cm_s), 100)], 60, 0.2)
    places[:, np.random.default_rng(0).random(places.shape[1]) < 0.1] = np.nan
    found = row(places, 60)
    assert found.mean_speed_cm_s == pytest.approx(cm_s, rel=0.05)
    assert found.max_speed_cm_s <= 2 * cm_s
    assert found.sleep_s == pytest.approx(0 if cm_s else found.duration_s - found.missing_s)


def test_jump_to_a_reflection_is_no_swim():
    places = filmed([(0, 100, 100), (20, 100, 100)])
    places[0, 200:300] += 400
    assert row(places).distance_cm == 0
    assert row(places, raw=True).distance_cm == pytest.approx(80)


@RATES
@pytest.mark.parametrize(
    ("degrees", "turn_s", "sharp"), [(60, 0, 0), (100, 0, 1), (170, 0.2, 1), (180, 2, 0)]
)
def test_sharp_turn_is_quick_and_counts_once(fps, degrees, turn_s, sharp):
    times_s = np.arange(0, 6, 0.001)
    heading = np.radians(degrees) * np.clip((times_s - 2) / (turn_s or 1e-9), 0, 1)
    x, y = 300 + np.cumsum(0.06 * np.array([np.cos(heading), np.sin(heading)]), axis=1)
    found = row(filmed(np.column_stack([times_s, x, y]), fps), fps)
    assert found.sharp_turns == sharp
    assert found.meander_deg_cm * found.distance_cm == pytest.approx(degrees, abs=1)


@pytest.mark.parametrize(("rotation_deg", "ways"), [(0, ["E", "N", "SW"]), (90, ["S", "E", "NW"])])
def test_directions_are_seconds_moving_as_the_picture_is_shown(rotation_deg, ways):
    layout = tank(zones=(Zone(name="all", rect=(0, 0, 1000, 1000)),))
    stops = [(0, 100, 500), (4, 500, 500), (7, 500, 200), (12, 500, 200), (14, 300, 400)]
    features = analysed(
        filmed(stops), layout=structs.replace(layout, rotation_deg=rotation_deg)
    ).features
    seconds = features.filter(like="heading_s_").iloc[0]
    assert seconds[[f"heading_s_all_{way}" for way in ways]].tolist() == pytest.approx(
        [4, 3, 2], abs=0.1
    )
    assert seconds.sum() == pytest.approx(9, abs=0.15)


def test_shoal_has_its_distances_area_and_alignment():
    corners = [(0, 0), (40, 0), (0, 30), (40, 30), (20, 15)]
    together = [filmed([(0, 100 + x, 100 + y), (10, 700 + x, 100 + y)]) for x, y in corners]
    shoal = analysed(np.concatenate(together, axis=2)).summary
    assert shoal.neighbour_distance_cm.tolist() == pytest.approx([2.5] * 5)
    assert shoal.shoal_distance_cm.tolist() == pytest.approx([3.625] * 4 + [2.5])
    assert (shoal.hull_area_cm2[0], shoal.polarisation[0]) == pytest.approx((12, 1), abs=1e-3)
    opposed = [filmed([(0, x, y), (10, 800 - x, y)]) for x, y in ((100, 100), (700, 200))]
    assert analysed(np.concatenate(opposed, axis=2)).summary.polarisation[0] == pytest.approx(
        0, abs=1e-3
    )


def test_row_follows_a_name_from_track_to_track():
    ada, bo = filmed([(0, 100, 100), (20, 900, 100)]), filmed([(0, 100, 500), (20, 100, 500)])
    places = np.concatenate([ada, bo], axis=2)
    places[:, 300:] = places[:, 300:, ::-1]
    tracklets = np.repeat([[0, 1], [2, 3], [4, 5]], [30, 270, 300], axis=0)
    names = {2: "ada", 3: "bo", 4: "bo", 5: "ada"}
    summary = analysed(places, layout=tank(2, **HALVES), tracklets=tracklets, names=names).summary
    assert summary.fish.tolist() == ["ada", "bo"]
    assert summary.distance_cm.tolist() == pytest.approx([80, 0], abs=0.5)
    assert summary.crossings_midline.tolist() == [0, 0]


def test_fish_that_takes_another_s_place_has_its_own_row():
    tracklets = np.repeat([[0], [1]], [300, 300], axis=0)
    places = filmed([(0, 100, 100), (20, 900, 100)])
    summary = analysed(places, tracklets=tracklets, names={0: "ada", 1: "bo"}).summary
    assert summary.fish.tolist() == ["ada", "bo"]
    assert summary.missing_s.tolist() == pytest.approx([10, 10], abs=0.05)


@pytest.mark.parametrize("seed", range(12))
def test_bins_and_zones_add_up_however_the_input_is_cut(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    stops = np.column_stack(
        [np.cumsum([0, *rng.exponential(4, 40)]), rng.uniform(0, 1, (41, 2)) * (990, 590)]
    )
    stops[1::3, 1:] = stops[:-1:3, 1:]
    fps, places = 29.97, filmed(stops, 29.97, 0.3)
    for start in rng.integers(0, places.shape[1], 10):
        places[:, start : start + rng.integers(1, 200)] = np.nan
    frames = np.flatnonzero(rng.random(places.shape[1]) > 0.02)
    chosen = {
        "bin_s": rng.uniform(1, 30),
        "start_s": rng.uniform(1, 9),
        "end_s": rng.uniform(50, 500),
    }
    chosen |= {"raw": seed % 3 == 0, "sleep_s": 3}
    tables = analysed(places[:, frames], fps, tank(**HALVES), frames, **chosen)
    for table in (tables.summary, tables.bins):
        booked_s = table.time_s_top + table.time_s_bottom + table.missing_s
        assert booked_s.tolist() == pytest.approx(table.duration_s.tolist())
        zoned = table.distance_cm_top + table.distance_cm_bottom
        assert zoned.tolist() == pytest.approx(table.distance_cm.tolist(), nan_ok=True)
        assert (table.sleep_s.fillna(0) <= table.duration_s - table.missing_s + 1e-6).all()
    added = [
        "distance_cm",
        "missing_s",
        "sleep_s",
        "freezing_s",
        "entries_top",
        "crossings_midline",
    ]
    assert tables.bins[added].sum().tolist() == pytest.approx(
        tables.summary[added].iloc[0].tolist()
    )
    monkeypatch.setattr(pieces, "PIECE_ROWS", 1)
    recut = analysed(places[:, frames], fps, tank(**HALVES), frames, **chosen).summary
    added = [
        name for name in added if name not in ("sleep_s", "freezing_s")
    ]  # these have thresholds
    assert recut[added].iloc[0].tolist() == pytest.approx(
        tables.summary[added].iloc[0].tolist(), rel=0.02
    )
