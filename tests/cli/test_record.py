import json
import os
import pty
import resource
import signal
import time
from contextlib import suppress

import cv2
import psutil
import pytest

from bench.serving import wait_until
from tests.commands import refusal, running, zfd
from tests.footage import decode, write_video
from zfd.store.recording import Recording

CAMERA = "sim:fish=2,width=320,height=240,duration_s=600"


def stored_frames(out):
    return (out / "recording.json").exists() and Recording(out).tracks()["frame"].nunique()


def test_summary_tells_fish_zones_and_files(clip, tmp_path):
    out = tmp_path / "ikan zebra 鱼" / "[red]run"
    printed = zfd("record", clip / "video.mp4", "--layout", clip / "layout.toml", "--out", out)
    for words in ("120 frames over 4.0 s, 0 dropped", "Found 3 of 3 fish", "bottom", str(out)):
        assert words in printed
    assert len(Recording(out).tracks()) == 360


def test_estimated_count_is_called_so(clip, tmp_path):
    assert "The number of fish, 3, is estimated" in zfd("record", clip / "video.mp4", cwd=tmp_path)


@pytest.mark.parametrize(("fish", "said"), [(5, "seem to be 3 fish, not 5"), (1, "more than 1")])
def test_wrong_count_is_stated_plainly(fish, said, clip, tmp_path):
    assert said in zfd("record", clip / "video.mp4", "--fish", fish, cwd=tmp_path)


def test_empty_well_is_reported_empty(tmp_path):
    plate = "sim:plate=plate-6,empty_wells=1"
    printed = zfd("record", plate, "--layout", "plate-6", "--duration", 2, cwd=tmp_path)
    assert "B3: empty" in printed
    assert "Found 5 of 6 fish" in printed


def test_overrides_and_masks_are_obeyed(clip, tmp_path):
    (tmp_path / "l.toml").write_text("[[mask]]\nrect = [0, 0, 200, 300]")
    options = "--fish", 3, "--layout", "l.toml", "--threshold", 33, "--polarity", "dark"
    zfd("record", clip / "video.mp4", *options, "--out", "masked", cwd=tmp_path)
    zfd("record", clip / "video.mp4", "--fish", 3, "--min-area", 5000, "--out", "no", cwd=tmp_path)
    masked = Recording(tmp_path / "masked")
    assert masked.header.setups[0].measured.threshold == 33
    assert masked.tracks()["x_px"].min() >= 200
    assert Recording(tmp_path / "no").tracks()["x_px"].isna().all()


def test_images_without_a_rate_have_no_times(clip, tmp_path):
    for index, frame in enumerate(decode(clip / "video.mp4")[:40]):
        cv2.imwrite(str(tmp_path / f"{index}.png"), frame)
    zfd("record", tmp_path, "--layout", clip / "layout.toml", "--out", tmp_path / "run")
    tracks = Recording(tmp_path / "run").tracks()
    assert tracks["time_s"].isna().all()
    assert tracks["x_px"].notna().all()
    assert "needs --fps" in refusal("record", tmp_path, "--duration", 1, cwd=tmp_path)


def test_truncated_video_keeps_what_was_readable(clip, tmp_path):
    video = write_video(tmp_path / "cut.mkv", decode(clip / "video.mp4"), "ffv1", "gray")
    os.truncate(video, video.stat().st_size // 2)
    assert "truncated" in zfd("record", video, "--fish", 3, "--out", tmp_path / "run")
    assert 55 <= stored_frames(tmp_path / "run") <= 60


@pytest.mark.parametrize(
    ("content", "said"),
    [(None, "no such file"), (b"", "empty"), (b"frame,x\n" * 500, "not a video")],
    ids=["missing", "empty", "text"],
)
def test_bad_source_gets_one_message_and_leaves_nothing(content, said, tmp_path):
    if content is not None:
        (tmp_path / "a.mp4").write_bytes(content)
    assert said in refusal("record", "a.mp4", "--fish", 1, "--out", "run", cwd=tmp_path)
    assert not (tmp_path / "run").exists()


def test_missing_camera_is_named(tmp_path):
    assert "camera" in refusal("record", "97", "--fish", 1, cwd=tmp_path)


def test_recording_is_never_overwritten(clip, recorded):
    before = {path: path.read_bytes() for path in recorded.rglob("*") if path.is_file()}
    assert "already holds" in refusal("record", clip / "video.mp4", "--out", recorded)
    assert {path: path.read_bytes() for path in before} == before


def test_unwritable_folder_gets_one_message(clip):
    assert "cannot write" in refusal(
        "record", clip / "video.mp4", "--out", clip / "info.json" / "a"
    )


def test_full_disk_ends_a_file_with_one_message(clip, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    # Under this limit Python would store a module's bytecode cut short, for every later test.
    options = {"cwd": tmp_path, "preexec_fn": limit, "env": {"PYTHONDONTWRITEBYTECODE": "1"}}
    said = refusal("record", clip / "video.mp4", "--fish", 3, **options)
    assert "cannot write" in said


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_interrupt_ends_cleanly_with_a_summary(number, tmp_path):
    out = tmp_path / "run"
    with running("record", CAMERA, "--fish", 2, "--out", out) as process:
        wait_until(lambda: stored_frames(out))
        process.send_signal(number)
        printed, errors = process.communicate(timeout=20)
    assert (process.returncode, errors) == (0, "")
    assert "Found 2 of 2 fish" in printed
    assert json.loads((out / "summary.json").read_text())["frames"] == stored_frames(out)


def test_killed_recording_can_be_read_and_leaves_no_process(tmp_path):
    out = tmp_path / "run"
    with running("record", CAMERA, "--fish", 2, "--out", out, "--save-video") as process:
        seen = wait_until(lambda: (frames := stored_frames(out)) > 70 and frames)
        (capture,) = psutil.Process(process.pid).children()
        process.kill()
    with suppress(psutil.NoSuchProcess):
        wait_until(lambda: capture.status() == psutil.STATUS_ZOMBIE, 15)
    assert stored_frames(out) >= seen
    assert "Found 2 of 2 fish" in zfd("summary", out)
    assert len(decode(out / "video.mp4")) >= 30


def test_stalled_tracker_drops_frames_and_stores_the_gap(tmp_path):
    out = tmp_path / "run"
    with running("record", CAMERA, "--fish", 2, "--out", out, "--duration", 4) as process:
        wait_until(lambda: stored_frames(out))
        process.send_signal(signal.SIGSTOP)
        time.sleep(1.5)
        process.send_signal(signal.SIGCONT)
        process.communicate(timeout=30)
    gaps = Recording(out).events().query("kind == 'gap'")
    assert gaps["frames"].sum() > 20
    assert gaps["frames"].sum() + stored_frames(out) == 120


def test_terminal_shows_rate_and_time_left(clip, tmp_path):
    ours, theirs = pty.openpty()
    arguments = "record", clip / "video.mp4", "--fish", 3, "--realtime", "--duration", 2
    env = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    with running(*arguments, cwd=tmp_path, stdout=theirs, env=env):
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while piece := os.read(ours, 4096):
                shown += piece
    os.close(ours)
    assert b"frames/s" in shown
    assert b"left" in shown
