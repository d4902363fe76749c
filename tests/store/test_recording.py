import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import numpy as np
import pytest

from zfd.core.errors import ZfdError
from zfd.core.events import Event
from zfd.core.rows import ALONE, ARENA_ROW, FRAME_ROW, TRACK_ROW, Block
from zfd.layouts.model import Arena, Layout
from zfd.store.header import Header
from zfd.store.queueing import Batch, QueuedWriter
from zfd.store.recording import Recording
from zfd.store.writer import Naming, RecordingWriter

HEADER = Header(
    zfd_version="0", name="tank", source=("a.mp4",), live=False, timed=True,
    started_utc=datetime(2027, 1, 1, tzinfo=UTC), settings={},
)  # fmt: skip


def begin(writer, fish=2):
    layout = Layout(size_px=(40, 30), arenas=(Arena(name="tank", fish=fish, rect=(0, 0, 40, 30)),))
    writer.begin(HEADER, layout, np.zeros((30, 40), np.uint8))


def block(first, count=10, fish=2):
    """A frame a minute, in which x is the frame's number and each track is one tracklet."""
    frames = np.zeros(count, FRAME_ROW)
    frames["frame"] = np.arange(first, first + count)
    frames["time_s"] = frames["frame"] * 60
    tracks = np.zeros((count, fish), TRACK_ROW)
    tracks["x_px"], tracks["tracklet"], tracks["state"] = (
        frames["frame"][:, None],
        range(fish),
        ALONE,
    )
    return Block(frames, tracks, np.zeros((count, 1), ARENA_ROW))


def test_recording_grows_across_hours_restarts_and_layouts(tmp_path):
    with RecordingWriter(tmp_path, append=True) as writer:
        begin(writer)
        for first in range(0, 150, 10):
            writer.append(block(first), [Event("light", first, first * 60.0)], [])
            assert Recording(tmp_path).tracks()["frame"].max() == first + 9
    with RecordingWriter(tmp_path, append=True) as writer:
        begin(writer, fish=3)
        assert writer.end() == (149, 149 * 60, 1, 0)
        writer.append(block(150, fish=3), [], [])
    recording = Recording(tmp_path)
    tracks = recording.tracks()
    assert tracks["frame"].tolist() == sorted([*range(150)] * 2 + [*range(150, 160)] * 3)
    assert (tracks["x_px"] == tracks["frame"]).all()
    assert tracks["track"].unique().tolist() == [1, 2, 3, 4, 5]
    assert len(recording.events()) == 15


def test_time_range_reads_only_its_own_segments(tmp_path):
    with RecordingWriter(tmp_path) as writer:
        begin(writer)
        for first in range(0, 200, 10):
            writer.append(block(first), [], [])
    min((tmp_path / "segments").glob("*.tracks.parquet")).write_bytes(b"")
    tracks = Recording(tmp_path).tracks(start_s=115 * 60, end_s=185 * 60)
    assert tracks["frame"].unique().tolist() == list(range(115, 185))
    with pytest.raises(ZfdError, match="damaged"):
        Recording(tmp_path).tracks()


def test_latest_name_holds_and_a_users_outlasts_a_models(tmp_path):
    names = [(0, "ada", "model"), (0, "bo", "model"), (1, "cy", "user"), (1, "di", "model")]
    with RecordingWriter(tmp_path) as writer:
        begin(writer)
        writer.append(block(0), [], [Naming(t, fish, 1.0, origin) for t, fish, origin in names])
    assert Recording(tmp_path).tracks()["fish"].tolist() == ["bo", "cy"] * 10


def test_events_names_and_minutes_leave_the_journal_and_stay_readable(tmp_path):
    with RecordingWriter(tmp_path) as writer:
        begin(writer)
        for first in range(0, 130, 10):
            writer.append(
                block(first),
                [Event("enter", first, first * 60.0)],
                [Naming(0, f"n{first}", 1, "model")],
            )
        writer.append(None, [Event("rename", 130, 7800.0, fish="ada", was="n120")], [])
        with closing(sqlite3.connect(tmp_path / "journal.sqlite")) as journal:
            assert journal.execute("SELECT count(*) FROM events").fetchone() == (2,)
        recording = Recording(tmp_path)
        assert recording.events()["frame"].tolist() == list(range(0, 140, 10))
        assert recording.tracks()["fish"][0] == "ada"
        minutes = recording.minutes(start_s=3000)
    assert minutes["time_s"].tolist() == list(range(3000, 7800, 60))
    assert (minutes[["frames", "found_share"]] == 1).all(axis=None)


@pytest.mark.parametrize(("keep_s", "first_kept"), [(None, 0), (7200, 120)])
def test_only_expired_segments_are_deleted_and_only_when_asked(keep_s, first_kept, tmp_path):
    with RecordingWriter(tmp_path, keep_s=keep_s) as writer:
        begin(writer)
        (tmp_path / "segments").mkdir()
        (mine := tmp_path / "segments" / "000000000001.tracks.parquet").touch()
        for first in range(0, 250, 10):
            writer.append(block(first), [], [])
    assert Recording(tmp_path).tracks()["frame"].unique().tolist() == list(range(first_kept, 250))
    assert len(Recording(tmp_path).minutes()) == 250
    assert len(list(mine.parent.iterdir())) == 1 + 2 * (240 - first_kept) // 60


def test_second_writer_is_refused(tmp_path):
    with RecordingWriter(tmp_path, append=True), pytest.raises(ZfdError, match="another zfd"):
        RecordingWriter(tmp_path, append=True)


def test_newer_format_is_refused_by_name(tmp_path):
    (tmp_path / "recording.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(ZfdError, match="format 99"):
        Recording(tmp_path)


@pytest.mark.parametrize("live", [True, False])
def test_failed_write_is_a_gap_when_live_and_a_failure_for_a_file(live, tmp_path):
    with RecordingWriter(tmp_path) as writer:
        begin(writer)
        queued = QueuedWriter(writer, live)
        (tmp_path / "segments").touch()  # sealing the first hour must fail
        for first in (50, 60):
            queued.put(Batch(block(first), [], []))
        queued.close()
        assert "cannot write" in queued.failure
        if not live:
            with pytest.raises(ZfdError, match="cannot write"):
                queued.put(Batch(block(70), [], []))
    (gap,) = Recording(tmp_path).read_events()
    assert (gap.kind, gap.frame, gap.frames, gap.cause) == ("gap", 60, 10, "disk")
    assert Recording(tmp_path).tracks()["frame"].max() == 59
