import json
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import zmq

from bench.measuring import free_endpoint
from tests.commands import refusal, running, zfd
from zfd.bus.client import Subscriber
from zfd.bus.messages import EventMessage, Status, Tracks
from zfd.bus.publisher import QUEUED_MESSAGES, Publisher
from zfd.core.errors import ZfdError
from zfd.store.recording import Recording

DOCS = Path(__file__).parents[2] / "docs"


def test_subscribers_get_what_is_stored(clip, tmp_path):
    endpoint, out = free_endpoint(), tmp_path / "run"
    example = re.search(r"```python\n(import json.*?)```", (DOCS / "messages.md").read_text(), re.S)
    script = example[1].replace("tcp://127.0.0.1:5556", endpoint)
    record = "record", clip / "video.mp4", "--layout", clip / "layout.toml", "--realtime"
    with (
        Subscriber(endpoint) as subscriber,
        subprocess.Popen([sys.executable, "-uc", script], stdout=subprocess.PIPE) as plain,
        running("watch", endpoint) as watch,
    ):
        start_s = time.monotonic()
        zfd(*record, "--publish", endpoint, "--out", out)
        elapsed_s = time.monotonic() - start_s
        received = list(iter(lambda: subscriber.receive(timeout_s=0.5), None))
        plain.kill()
        watch.terminate()
        assert len(plain.stdout.readlines()) > 60
        assert re.search(r"(?s)video  event   enter.*video  status  ended", watch.stdout.read())
    assert {tank for tank, _ in received} == {"video"}
    assert subscriber.missed == 0
    frames, events, states = (
        [message for _, message in received if isinstance(message, kind)]
        for kind in (Tracks, EventMessage, Status)
    )
    stored = Recording(out).tracks().dropna(subset="x_px")
    stored = stored[stored["frame"] >= frames[0].frame]
    live = [(m.frame, p.track, p.x_px, p.y_px) for m in frames for p in m.tracks]
    np.testing.assert_allclose(live, stored[["frame", "track", "x_px", "y_px"]], atol=0.01)
    assert {zone for m in frames for p in m.tracks for zone in p.zones} == {"top", "bottom"}
    assert [e.kind for e in events] == Recording(out).events()["kind"].tolist()[-len(events) :]
    assert elapsed_s > 3.9
    assert 3 <= len(states) <= elapsed_s + 2
    assert abs(frames[-1].captured_ns / 1e9 - time.time()) < 30


def test_frame_with_no_fish_still_makes_a_message(tmp_path):
    endpoint = f"ipc://{tmp_path}/s"
    with running("watch", endpoint, "--json") as watch:
        watch.stderr.readline()
        zfd(
            "record",
            "sim:fish=0",
            "--fish",
            1,
            "--duration",
            2,
            "--publish",
            endpoint,
            cwd=tmp_path,
        )
        messages = [json.loads(watch.stdout.readline()) for _ in range(15)]
    assert [m["tracks"] for m in messages if "tracks" in m][:10] == [[]] * 10


def test_subscriber_that_never_reads_holds_nothing_up_and_can_count_its_loss():
    publisher = Publisher(endpoint := free_endpoint())
    fields = {"kind": "gap", "frame": 0, "time_s": 0.0, "cause": "x" * 2000}
    with Subscriber(endpoint, tank="tank-1") as subscriber:
        sent = 0
        for burst in (1, 6 * QUEUED_MESSAGES):
            while not subscriber.receive(timeout_s=0.01):
                publisher.send("event", "tank-1", **fields)
            for _ in range(burst):
                publisher.send("event", "tank-10", **fields)
                publisher.send("event", "tank-1", **fields)
            sent += burst
        tanks = {tank for tank, _ in iter(lambda: subscriber.receive(timeout_s=1), None)}
        publisher.send("event", "tank-1", **fields)
        subscriber.receive(timeout_s=5)
    publisher.close()
    assert tanks == {"tank-1"}
    assert 0 < subscriber.missed < sent


def test_busy_port_is_refused_and_leaves_nothing(clip, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        endpoint = f"tcp://127.0.0.1:{server.getsockname()[1]}"
        said = refusal("record", clip / "video.mp4", "--publish", endpoint, cwd=tmp_path)
    assert "already in use" in said
    assert not any(tmp_path.iterdir())


def test_ipc_path_is_not_stolen(tmp_path):
    first = Publisher(f"ipc://{tmp_path}/s")
    with pytest.raises(ZfdError, match="already in use"):
        Publisher(f"ipc://{tmp_path}/s")
    first.close()


@pytest.mark.parametrize("host", ["*", "0.0.0.0"])
def test_publishing_to_the_network_is_refused_before_any_bind(host, monkeypatch):
    monkeypatch.setattr(zmq.Socket, "bind", pytest.fail)
    with pytest.raises(ZfdError, match="anyone on the network"):
        Publisher(f"tcp://{host}:5556")
