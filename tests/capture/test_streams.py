from bench.measuring import free_port
from bench.serving import wait_until
from tests.commands import refusal, running, zfd
from tests.footage import decode
from tests.servers import http_server, mjpeg, rtsp_camera, rtsp_server
from zfd.store.recording import Recording


def test_rtsp_stream_is_tracked_and_its_password_kept_nowhere(clip, tmp_path):
    out = tmp_path / "run"
    with rtsp_server(tmp_path) as port, rtsp_camera(port, decode(clip / "video.mp4")) as address:
        printed = zfd("record", address, "--fish", 3, "--duration", 3, "--out", out, "--save-video")
        said = refusal("record", address.replace("lab:", "x:"), "--fish", 3, cwd=tmp_path)
    tracks = Recording(out).tracks()
    assert 2.5 < tracks["time_s"].max() < 3
    assert tracks["x_px"].notna().mean() > 0.95
    assert len(decode(out / "video.mp4")) >= tracks["frame"].nunique() - 15 >= 30
    assert "401" in said
    stored = b"".join(path.read_bytes() for path in out.rglob("*") if path.is_file())
    assert b"s3cr3t" not in stored + printed.encode() + said.encode()


def test_stream_that_drops_keeps_its_frames_and_fails(clip, tmp_path):
    out = tmp_path / "run"
    with rtsp_server(tmp_path) as port:
        camera = rtsp_camera(port, decode(clip / "video.mp4"))
        address = camera.__enter__()
        with running("record", address, "--fish", 3, "--duration", "1h", "--out", out) as process:
            wait_until(lambda: (out / "recording.json").exists() and len(Recording(out).tracks()))
            camera.__exit__(None, None, None)
            assert "stopped before 3600 s" in process.communicate(timeout=30)[1]
    assert process.returncode == 1
    assert len(Recording(out).tracks()) > 0


def test_http_stream_without_timestamps_is_timed_by_arrival(clip, tmp_path):
    with http_server(mjpeg(decode(clip / "video.mp4"), fps=10)) as address:
        zfd("record", f"{address}/video", "--fish", 3, "--duration", 3, "--out", tmp_path / "run")
    tracks = Recording(tmp_path / "run").tracks()
    assert 20 <= tracks["frame"].max() <= 45  # FFmpeg's own 25 frames/s would make it 74
    assert tracks["x_px"].notna().mean() > 0.9


def test_port_with_no_server_is_refused(tmp_path):
    assert "refused" in refusal("record", f"rtsp://127.0.0.1:{free_port()}/a", cwd=tmp_path)
    assert not any(tmp_path.iterdir())
