import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from zfd.layouts.accounting import Accountant
from zfd.layouts.model import Arena, Layout, Sensor, Zone

ZONES = (
    Zone(name="left", rect=(0, 0, 190, 200)),
    Zone(name="strip", rect=(190, 0, 210, 200)),
    Zone(name="right", polygon=((210, 0), (400, 0), (400, 200), (210, 200))),
)
SENSORS = (
    Sensor(name="wall", between=("left", "strip")),
    Sensor(name="line", line=((300, 100), (300, 0))),
    Sensor(name="spot", circle=(100, 50, 10)),
)
TANK = Arena(name="tank", fish=1, rect=(0, 0, 400, 200), zones=ZONES, sensors=SENSORS)
LAYOUT = Layout(size_px=(400, 200), arenas=(TANK,))


def account(xs, ys=50, layout=LAYOUT, frames=None, times_s=None, **options):
    xs, ys = (np.array(each, float)[:, None] for each in np.broadcast_arrays(xs, ys))
    frames = np.arange(len(xs)) if frames is None else np.array(frames)
    accountant = Accountant(layout, **options)
    events = accountant.add(frames, frames / 10 if times_s is None else np.array(times_s), xs, ys)
    return accountant.totals()[0], events


def wander(seed, frames=300):
    rng = np.random.default_rng(seed)
    steps = rng.normal(0, 1, (frames, 2)) * rng.choice([1, 10, 120], (frames, 1))
    places = np.abs((steps.cumsum(axis=0) % (798, 398)) - (399, 199))
    places[np.convolve(rng.random(frames) < 0.03, np.ones(rng.integers(1, 9)), "same") > 0] = np.nan
    return places.T


def test_times_entries_and_latency_of_a_plain_swim():
    total, events = account([20] * 10 + [200] * 5 + [250] * 15, 150)
    times_s = [zone.time_s for zone in total.zones.values()]
    assert times_s == pytest.approx([1.0, 0.5, 1.5])
    assert [zone.latency_s for zone in total.zones.values()] == [0, 1.0, 1.5]
    assert [(e.kind, e.frame, e.zone or e.direction) for e in events] == [
        ("enter", 0, "left"),
        ("exit", 10, "left"),
        ("enter", 10, "strip"),
        ("cross", 10, "left>strip"),
        ("exit", 15, "strip"),
        ("enter", 15, "right"),
    ]


def test_wobble_on_a_border_is_one_visit_unless_raw():
    xs = [250] + [208.5, 211.5] * 20 + [250]
    assert [zone.entries for zone in account(xs)[0].zones.values()] == [0, 0, 1]
    assert account(xs, raw=True)[0].zones["right"].entries == 21


def test_fish_lost_for_two_frames_makes_one_visit():
    total, _ = account([20] * 5 + [np.nan] * 2 + [20] * 5)
    assert total.zones["left"].entries == 1
    assert (total.zones["left"].time_s, total.missing_s) == pytest.approx((1.0, 0.2))


def test_jump_between_frames_trips_every_sensor_on_the_way():
    total, _ = account([20, 380, 20])
    assert total.sensors["wall"].crossings == {"left>strip": 1, "strip>left": 1}
    assert total.sensors["line"].crossings == {"left>right": 1, "right>left": 1}
    assert total.sensors["spot"].crossings == {"in": 2, "out": 2}


def test_line_has_the_left_and_right_of_one_who_walks_along_it():
    assert account([280, 320])[0].sensors["line"].crossings == {"left>right": 1, "right>left": 0}


def test_passing_beyond_the_end_of_a_line_is_no_crossing():
    assert account([280, 320], 150)[0].sensors["line"].crossings == {
        "left>right": 0,
        "right>left": 0,
    }


def test_long_absence_trips_nothing_on_the_way():
    total, _ = account([20] + [np.nan] * 30 + [380])
    assert total.zones["strip"].entries == 0
    assert total.sensors["spot"].crossings == {"in": 0, "out": 0}


@pytest.mark.parametrize("frames", [[0, 1, 2, 100, 101], [0, 1, 2, 3, 4]], ids=["drop", "stall"])
def test_time_without_frames_is_missing(frames):
    total, _ = account([20] * 5, frames=frames, times_s=[0, 0.1, 0.2, 10.0, 10.1])
    assert (total.zones["left"].time_s, total.missing_s) == pytest.approx((0.5, 9.7))


def test_zones_apply_to_the_turned_picture():
    turned = structs.replace(LAYOUT, size_px=(200, 400), rotation_deg=90)
    assert account([100, 100], [390, 390], turned)[0].zones["left"].share == 1


@given(st.integers(0, 2**32), st.booleans())
def test_zone_times_and_missing_time_make_up_the_duration(seed, raw):
    times_s = np.random.default_rng(seed).choice([0.03, 0.05, 3], 300, p=[0.5, 0.49, 0.01]).cumsum()
    total, events = account(*wander(seed), times_s=times_s, raw=raw)
    in_zones_s = sum(zone.time_s for zone in total.zones.values())
    assert in_zones_s + total.missing_s == pytest.approx(total.duration_s)
    for name, zone in total.zones.items():
        kinds = [event.kind for event in events if event.zone == name]
        assert kinds == (["enter", "exit"] * zone.entries)[: len(kinds)]
        assert kinds.count("enter") == zone.entries


@given(st.integers(0, 2**32))
def test_raw_times_equal_a_count_of_frames(seed):
    xs, ys = wander(seed)
    total, _ = account(xs, ys, raw=True)
    counts = np.histogram(xs[np.isfinite(xs)], [0, 190, 210, 400])[0]
    assert [zone.time_s for zone in total.zones.values()] == pytest.approx(counts / 10)


@given(st.integers(0, 2**32))
def test_frame_by_frame_equals_all_at_once(seed):
    xs, ys = wander(seed)
    accountant = Accountant(LAYOUT)
    rows = np.rec.fromarrays([xs[:, None], ys[:, None]], names="x_px,y_px")
    events = [e for i, row in enumerate(rows) for e in accountant.add_frame(i, i / 10, row)]
    assert (accountant.totals()[0], events) == account(xs, ys)
