"""Real stream servers on 127.0.0.1."""

import itertools
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import cv2
import pytest

from bench.measuring import free_port
from bench.serving import wait_until

PASSWORD = "s3cr3t#@pw"
CONFIG = """\
rtspAddress: 127.0.0.1:{port}
rtspTransports: [tcp]
rtmp: no
hls: no
webrtc: no
srt: no
authInternalUsers:
- {{user: any, permissions: [{{action: publish}}]}}
- {{user: lab, pass: "{password}", permissions: [{{action: read}}]}}
paths:
  all_others:
"""


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def rtsp_server(folder):
    """Yield the port of a server whose streams need a password to be read."""
    if not shutil.which("mediamtx"):
        pytest.skip("mediamtx is not on the PATH; .ci/run installs it")
    port = free_port()
    (folder / "mediamtx.yml").write_text(CONFIG.format(port=port, password=PASSWORD))
    with subprocess.Popen(["mediamtx"], cwd=folder, stdout=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: _listens(port) or server.poll() is not None)
            assert server.poll() is None
            yield port
        finally:
            server.kill()


@contextmanager
def rtsp_camera(port, frames, fps=30):
    """Send frames to the server over and over; yield the address to read them from."""
    stop, sending = threading.Event(), threading.Event()

    def send():
        options = {"rtsp_transport": "tcp"}
        with av.open(f"rtsp://127.0.0.1:{port}/tank", "w", "rtsp", options) as container:
            tuning = {"preset": "ultrafast", "tune": "zerolatency", "g": "15"}
            stream = container.add_stream("libx264", rate=fps, options=tuning)
            stream.height, stream.width = frames[0].shape
            start_s = time.monotonic()
            for index, frame in enumerate(itertools.cycle(frames + frames[::-1])):
                image = av.VideoFrame.from_ndarray(frame, "gray")
                image.pts = index
                container.mux(stream.encode(image))
                sending.set()
                if stop.wait(start_s + index / fps - time.monotonic()):
                    break

    thread = threading.Thread(target=send)
    thread.start()
    try:
        assert sending.wait(20)
        yield f"rtsp://lab:{PASSWORD}@127.0.0.1:{port}/tank"
    finally:
        stop.set()
        thread.join()


@contextmanager
def http_server(handler):
    """Yield the address of a server that answers every request with `handler(request)`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with suppress(ConnectionError):
                handler(self)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def mjpeg(frames, fps, alter=lambda frame: frame):
    """Return a handler that streams frames as a web camera does, without timestamps."""

    def stream(request):
        request.send_response(200)
        request.send_header("Content-Type", "multipart/x-mixed-replace;boundary=next")
        request.end_headers()
        start_s = time.monotonic()
        for index, frame in enumerate(itertools.cycle(frames + frames[::-1])):
            body = cv2.imencode(".jpg", alter(frame))[1].tobytes()
            head = f"--next\r\nContent-Type: image/jpeg\r\nContent-Length: {len(body)}\r\n\r\n"
            time.sleep(max(start_s + index / fps - time.monotonic(), 0))
            request.wfile.write(head.encode() + body + b"\r\n")

    return stream
