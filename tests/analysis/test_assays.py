"""Each assay's endpoints, and time from the light, on paths with known answers."""

import numpy as np
import pytest
from msgspec import structs

from bench.positions import block_of, write_recording
from tests.analysis.paths import HALVES, analysed, filmed, row, tank
from zfd.analysis.choices import alternation
from zfd.analysis.settings import Settings
from zfd.analysis.study import measure_study
from zfd.core.errors import ZfdError
from zfd.core.events import Event
from zfd.layouts.model import Region, Zone


def strips(assay, *names):
    """A tank of equal zones from left to right."""
    width = 1000 / len(names)
    zones = (Zone(name=n, rect=(i * width, 0, (i + 1) * width, 600)) for i, n in enumerate(names))
    return tank(assay=assay, zones=tuple(zones))


def test_novel_tank_has_latency_entries_and_height():
    stops = [(0, 500, 500), (30, 500, 500), (34, 500, 100), (56, 500, 100), (60, 500, 500)]
    found = row(filmed(stops), layout=tank(assay="novel-tank", **HALVES), raw=True)
    assert (found.latency_s_top, found.time_s_top) == pytest.approx((32, 26), abs=0.05)
    assert (found.entries_top, found.latency_s_bottom, found.crossings_midline) == (1, 0, 2)
    assert found.height_cm == pytest.approx((30 * 10 + 8 * 30 + 22 * 50) / 60, abs=0.05)


def test_height_is_above_the_floor_of_a_tank_that_stands_askew():
    corners = (100, 100), (900, 180), (870, 480), (70, 400)
    zones = (Zone(name="top", rect=(0, 0, 1000, 250)),)
    layout = tank(assay="novel-tank")
    askew = structs.replace(layout.arenas[0], rect=None, polygon=corners, zones=zones)
    along_the_floor = filmed([(0, 150, 398), (20, 250, 408)])
    found = row(along_the_floor, layout=structs.replace(layout, arenas=(askew,)))
    assert found.height_cm == pytest.approx(1, abs=0.01)


def test_window_has_its_own_latency_and_an_unvisited_zone_has_none():
    places, layout = (
        filmed([(0, 500, 500), (30, 500, 500), (34, 500, 100), (60, 500, 100)]),
        tank(**HALVES),
    )
    late = row(places, layout=layout, raw=True, start_s=20.01, end_s=40)
    assert (late.latency_s_top, late.duration_s, late.missing_s) == pytest.approx(
        (12, 19.99, 0), abs=0.04
    )
    assert np.isnan(row(places, layout=layout, end_s=20).latency_s_top)
    with pytest.raises(ZfdError, match="no frames in that time"):
        row(places, start_s=61)


def test_open_field_has_shares_of_time_and_distance_in_the_ring():
    centre = (250, 150, 750, 450)
    zones = (
        Zone(name="centre", rect=centre),
        Zone(name="ring", rect=(0, 0, 1000, 600), hole=Region(rect=centre)),
    )
    stops = [(0, 50, 300), (20, 50, 300), (26, 650, 300), (40, 650, 300)]
    found = row(filmed(stops), layout=tank(assay="open-field", zones=zones), raw=True)
    assert (found.ring_time_share, found.ring_distance_share) == pytest.approx(
        (22 / 40, 1 / 3), abs=0.01
    )


@pytest.mark.parametrize("flipped", [False, True])
def test_stimulus_and_mirror_are_measured_from_their_wall(flipped):
    x, y = filmed([(0, 100, 300), (30, 100, 300), (30.01, 900, 300), (40, 900, 300)])
    places, step = (1000 - x if flipped else x, y), -1 if flipped else 1
    social = row(places, layout=strips("social-preference", *("social", "neutral", "far")[::step]))
    assert (social.preference_index, social.stimulus_distance_cm) == pytest.approx(
        (0.5, 30), abs=0.1
    )
    mirror = row(places, layout=strips("mirror", *("contact", "approach", "far")[::step]))
    assert (mirror.near_mirror_s, mirror.mirror_distance_cm) == pytest.approx((30, 30), abs=0.1)


def test_t_maze_choice_is_the_first_side_arm_entered_from_outside():
    layout = strips("t-maze", "B1", "B2", "C", "D1", "D2", "E1", "E2", "spare")
    stops = [(0, 60, 300), (10, 310, 300), (20, 310, 300), (30, 440, 300), (40, 440, 300)]
    found = row(filmed(stops), layout=layout, raw=True)
    assert found.first_choice == "right"
    assert (found.choice_latency_s, found.left_arm_s, found.right_arm_s) == pytest.approx(
        (25, 7.6, 15), abs=0.05
    )


def test_y_maze_has_its_sequence_and_alternation():
    homes = {"A": (100, 300), "B": (900, 300), "C": (500, 550)}
    zones = [
        Zone(name=name, circle=(*at, 40)) for name, at in (homes | {"junction": (500, 300)}).items()
    ]
    route = [place for arm in "ABCACB" for place in (homes[arm], (500, 300))]
    stops = [(5 * index, *place) for index, place in enumerate(route)]
    found = row(filmed(stops), layout=tank(assay="y-maze", zones=tuple(zones)))
    assert (found.arm_sequence, found.arm_entries, found.alternation) == ("A B C A C B", 6, 0.75)
    assert np.isnan(alternation(["A", "B"]))


def test_assay_without_its_zones_is_refused():
    with pytest.raises(ZfdError, match="needs a zone named light and dark"):
        row(filmed([(0, 1, 1), (1, 1, 1)]), assay="light-dark")


SLEEPER = [
    (0, 100, 100),
    (100, 600, 100),
    (120, 900, 100),
    (130, 750, 100),
    (300, 750, 100),
    (400, 250, 100),
]


def test_phases_have_their_sleep_latency_and_response():
    tables = analysed(filmed(SLEEPER), dark_s=((100, 250),), response_s=20)
    phases, found = tables.phases.set_index("phase"), tables.summary.iloc[0]
    assert phases.index.tolist() == ["light-1", "dark-1", "light-2"]
    assert phases.sleep_s.tolist() == pytest.approx([0, 120, 50], abs=0.3)
    assert phases.sleep_latency_s.tolist() == pytest.approx([np.nan, 30, 0], abs=0.3, nan_ok=True)
    assert phases.response_cm_s.tolist() == pytest.approx([np.nan, 1, 0], abs=0.03, nan_ok=True)
    assert (found.dark_sleep_bouts, found.light_sleep_bouts) == (1, 0)
    assert (found.dark_sleep_bout_s, found.light_duration_s) == pytest.approx((170, 250), abs=0.5)


def test_schedule_repeats_and_time_counts_from_a_change():
    chosen = {"dark_s": ((50, 100),), "cycle_s": 100, "from_light": 3, "start_s": -20, "bin_s": 20}
    tables = analysed(filmed(SLEEPER), end_s=100, **chosen)
    assert tables.bins.start_s.tolist() == [-20, 0, 20, 40, 60, 80]
    assert tables.phases[["phase", "start_s"]].to_numpy().tolist() == [
        ["light-2", -20],
        ["dark-2", 0],
        ["light-3", 50],
    ]


def test_switch_and_slow_dusk_are_both_found_in_the_picture(tmp_path):
    frames = np.arange(3600 * 2)
    light = np.interp(frames / 2, [600, 1800, 2699.9, 2700], [160, 40, 40, 160])
    x = np.full((len(frames), 1), 100.0)
    switch = Event("light", 5400, 2700.0, ratio=4.0)
    write_recording(
        tmp_path / "run", tank(), [block_of(frames, 2, x, x, light=light)], 30, [switch]
    )
    phases = measure_study([tmp_path / "run"], Settings(assay="sleep")).tables.phases
    assert phases.phase.tolist() == ["light-1", "dark-1", "light-2"]
    assert phases.start_s.tolist() == [0, pytest.approx(1200, abs=60), 2700]
