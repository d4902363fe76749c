"""Time over weeks, on a fast clock."""

import time
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from zfd.core.rows import ARENA_ROW, FRAME_ROW, TRACK_ROW, Block
from zfd.facility.jobs import Limits
from zfd.facility.rhythms import Rhythms
from zfd.facility.timeline import Timeline
from zfd.service.frames.wire import Frame
from zfd.store.writer import End

EMPTY = End(-1, -1.0, -1, 0)


@pytest.mark.parametrize(("wall_step_s", "downtime_s"), [(60, 60), (-3600, 1.5)])
def test_time_rises_across_a_restart_whatever_the_wall_clock_did(wall_step_s, downtime_s):
    timeline = Timeline(End(99, 500.0, 7, time.time_ns() - wall_step_s * 10**9))
    head = timeline.place(Frame(1, 0, 0.0, 0, time.monotonic()))
    assert (head.frame, head.time_s) == (100, pytest.approx(500 + downtime_s, abs=0.2))


@given(
    st.lists(
        st.tuples(st.floats(0, 10), st.floats(-100, 100), st.booleans()), min_size=1, max_size=60
    )
)
def test_frames_and_time_always_rise(steps):
    timeline, now_s, stamp_s, placed = Timeline(EMPTY), 0.0, 0.0, []
    for frame, (waited_s, stamped_s, reconnected) in enumerate(steps):
        now_s, stamp_s = now_s + waited_s, stamp_s + stamped_s
        if reconnected:
            timeline.reconnect()
        placed.append(timeline.place(Frame(1, frame, stamp_s, 0, now_s)))
    assert [head.frame for head in placed] == list(range(len(steps)))
    assert placed[0].time_s == 0
    assert (np.diff([head.time_s for head in placed]) > 0).all()


def test_camera_keeps_its_even_intervals_and_loses_its_drift():
    timeline, jitter_s = Timeline(EMPTY), np.random.default_rng(0).exponential(0.02, 50_000)
    times_s = [
        timeline.place(Frame(1, n, n * 1.0002, 0, n + jitter_s[n])).time_s for n in range(50_000)
    ]
    assert np.abs(np.diff(times_s) - 1).max() < 0.002
    assert times_s[-1] == pytest.approx(49_999, abs=0.1)


def alerts_over(days, light_at, activity_at, start):
    """Return the (day and hour, alert, whether it started) of each change."""
    rhythms = Rhythms(Limits(1, 1, 900, 3.0, (8 * 60, 22 * 60), ()), [])
    active, changes = set(), []
    block = Block(np.zeros(1, FRAME_ROW), np.zeros((1, 1), TRACK_ROW), np.zeros((1, 1), ARENA_ROW))
    for minute in range(days * 1440):
        now = datetime.fromtimestamp(start.timestamp() + 60 * minute)
        block.frames["time_s"], block.frames["light"] = 60 * minute, light_at(now)
        block.arenas["activity_px"] = activity_at(now)
        for name, text in rhythms.add(block, now.timestamp()).items():
            if bool(text) != (name in active):
                active ^= {name}
                changes.append((f"{now:%d %H}", name, bool(text)))
    return changes


@pytest.fixture
def berlin(monkeypatch):
    monkeypatch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


@pytest.mark.usefixtures("berlin")
def test_stuck_lamp_and_idle_afternoon_are_alerts_and_daylight_saving_is_none():
    def light(now):
        return 180 if 8 <= now.hour < 22 or (now.day == 29 and now.hour < 3) else 40

    def activity(now):
        idle = now.day == 30 and 14 <= now.hour < 17
        return 100 if 8 <= now.hour < 22 and not idle else 20 - 15 * idle

    changes = alerts_over(6, light, activity, datetime(2027, 3, 25, 9))
    assert changes == [
        ("29 00", "lights off schedule", True),
        ("29 03", "lights off schedule", False),
        ("30 14", "unusual activity", True),
        ("30 17", "unusual activity", False),
    ]
