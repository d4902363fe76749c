"""Cameras that fail, behind a running service."""

import os
import socket
import threading
import time

import numpy as np
import pytest

from bench.measuring import free_port
from bench.serving import Service, wait_until
from tests.commands import zfd
from tests.footage import decode
from tests.servers import PASSWORD, http_server, mjpeg, rtsp_camera, rtsp_server
from zfd.analysis.summary import summarise_recording
from zfd.store.recording import Recording


def tank_of(clip, source, **more):
    return [{"name": "t0", "source": source, "layout": str(clip / "layout.toml")} | more]


def outages(recording):
    events = recording.events()
    starts, ends = (events.loc[events["kind"] == kind] for kind in ("outage", "resumed"))
    return list(zip(starts["cause"], starts["time_s"], ends["time_s"], strict=False))


def assert_missing_in_outages(recording):
    times_s = recording.activity()["time_s"]
    assert (times_s.diff()[1:] > 0).all()
    for _, start_s, end_s in outages(recording):
        assert not times_s.between(start_s + 1e-3, end_s - 1e-3).any()
    down_s = sum(end_s - start_s for _, start_s, end_s in outages(recording))
    for track in summarise_recording(recording).tracks:
        assert track.missing_s > down_s - 0.2 * len(outages(recording))


def test_rtsp_camera_is_taken_up_again_with_its_password_kept_secret(clip, tmp_path):
    frames = decode(clip / "video.mp4")
    with rtsp_server(tmp_path) as port:
        source, env = f"rtsp://lab:${{PW}}@127.0.0.1:{port}/tank", os.environ | {"PW": PASSWORD}
        (folder := tmp_path / "service").mkdir()
        with Service(folder, tank_of(clip, source), env=env) as service:
            for _ in range(2):  # each camera's timestamps start again
                wait_until(lambda: service.state("t0") == "down")
                with rtsp_camera(port, frames):
                    service.await_frames("t0")
                    service.await_stored("t0")
                    commands = " ".join(
                        word for each in service.family() for word in each.cmdline()
                    )
    assert len(outages(service.recording("t0"))) == 1
    assert_missing_in_outages(service.recording("t0"))
    stored = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    assert b"s3cr3t" not in stored + f"{commands}{service.events}{service.statuses}".encode()


def test_stall_and_frozen_picture_are_outages_and_a_burst_or_a_still_scene_is_none(clip, tmp_path):
    frames, rng = decode(clip / "video.mp4"), np.random.default_rng(0)
    flowing, mode = threading.Event(), ["swim"]
    flowing.set()

    def alter(frame):
        flowing.wait()
        grain = rng.integers(0, 3, frame.shape, np.uint8)
        return {"swim": frame, "still": frames[0] + grain, "frozen": frames[0]}[mode[0]]

    with (
        http_server(mjpeg(frames, 20, alter)) as address,
        Service(tmp_path, tank_of(clip, f"{address}/video", frozen_after="2s")) as service,
    ):
        service.await_frames("t0")
        mode[0] = "still"
        time.sleep(3)
        flowing.clear()
        time.sleep(0.8)
        flowing.set()
        time.sleep(0.5)
        mode[0] = "frozen"
        frozen_s = service.frames["t0"].time_s
        wait_until(lambda: service.state("t0") == "down")
        mode[0] = "swim"
        wait_until(lambda: service.state("t0") == "tracking")
        flowing.clear()
        wait_until(lambda: service.state("t0") == "down")
        flowing.set()
        service.await_frames("t0")
        service.await_stored("t0")
    (first, start_s, _), (second, _, _) = outages(service.recording("t0"))
    assert ("frozen" in first, "silent" in second) == (True, True)
    assert start_s == pytest.approx(frozen_s, abs=0.7)
    assert_missing_in_outages(service.recording("t0"))


def test_camera_that_accepts_and_never_answers_is_down(clip, tmp_path):
    with (
        socket.create_server(("127.0.0.1", port := free_port())),
        Service(tmp_path, tank_of(clip, f"rtsp://127.0.0.1:{port}/a")) as service,
    ):
        wait_until(lambda: service.state("t0") == "down")
        assert service.statuses["t0"].restarts == 0


def test_basler_emulator_is_recorded(tmp_path):
    pytest.importorskip("pypylon", reason="the basler extra is not installed")
    options = "--fish", 1, "--duration", 1, "--out", tmp_path / "run"
    zfd("record", "basler:0815-0000", *options, env={"PYLON_CAMEMU": "1"})
    times_s = Recording(tmp_path / "run").activity()["time_s"]
    assert len(times_s) > 3
    assert 0.5 < times_s.max() < 1
