import json
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import cv2
import pytest
import zmq

from bench.measuring import free_endpoint
from tests.commands import called, running
from tests.footage import decode
from zfd.bus.client import Subscriber
from zfd.bus.messages import EventMessage, Status, Tracks
from zfd.core.errors import ZfdError
from zfd.service.patient_publisher import PatientPublisher
from zfd.store.recording import Recording


def until_end(subscriber):
    messages = []
    while getattr(messages and messages[-1], "state", None) != "ended":
        messages.append(subscriber.receive(timeout_s=60).message)
    assert subscriber.missed == 0
    return messages


def heard(*arguments):
    """Replay to a subscriber that was started first; return its tracks, events and statuses."""
    endpoint = free_endpoint()
    with Subscriber(endpoint) as subscriber:
        called("replay", *arguments, "--publish", endpoint)
        messages = until_end(subscriber)
    return [[m for m in messages if isinstance(m, kind)] for kind in (Tracks, EventMessage, Status)]


def test_replay_tells_what_was_recorded(recorded):
    frames, events, statuses = heard(recorded, "--speed", "max")
    stored = Recording(recorded)
    rows = stored.tracks().dropna(subset="x_px")
    assert [(m.seq, m.frame) for m in frames] == [(n, n) for n in range(120)]
    assert [p.x_px for m in frames for p in m.tracks] == pytest.approx(rows["x_px"], abs=0.006)
    told = [(e.kind, e.frame, e.track, e.zone) for e in events]
    assert told == [(e.kind, e.frame, e.track, e.zone) for e in stored.read_events()] != []
    assert (statuses[-1].frames, statuses[-1].fish) == (120, 3)


def test_replay_has_names_gaps_and_outages_at_their_time(troubled):
    frames, events, statuses = heard(troubled, "--speed", 100)
    assert [[p.fish for p in frames[n].tracks] for n in (0, -1)] == [["ada", None], [None, "ada"]]
    assert [event.kind for event in events] == ["gap", "outage", "resumed"]
    assert statuses[-1].dropped == 1
    assert frames[-1].captured_ns - frames[0].captured_ns > 0.5e9, "the outage takes 0.6 s"


def test_trace_loops_with_a_rising_clock_until_interrupted(tmp_path):
    (tmp_path / "a 1.json").write_text(json.dumps([[0, 5, 9], [1, 5, 5], [3, 5, 5]]))
    endpoint, options = free_endpoint(), ("--fps", 10, "--speed", 20, "--loop", "--publish")
    with (
        Subscriber(endpoint, tank="a-1") as subscriber,
        running("replay", tmp_path / "a 1.json", *options, endpoint) as process,
    ):
        messages = [subscriber.receive(timeout_s=60).message for _ in range(12)]
        process.send_signal(signal.SIGINT)
        until_end(subscriber)
        assert process.wait(30) == 0
    frames = [message for message in messages if isinstance(message, Tracks)][:6]
    assert [(m.frame, round(m.time_s, 6)) for m in frames] == [
        (n, n / 10) for n in (0, 1, 3, 4, 5, 7)
    ]
    assert [m.tracks[0].heading_deg for m in frames[1:3]] == [90, 90]
    assert [m.frame for m in messages if isinstance(m, EventMessage)][:2] == [2, 6]


def test_lagging_subscriber_loses_nothing():
    endpoint, count, padding = free_endpoint(), 12_000, ["x" * 2000]

    def send(publisher):
        with closing(publisher):
            publisher.await_subscribers()
            for frame in range(count):
                publisher.send("tracks", "a", frame=frame, time_s=0, captured_ns=0, tracks=padding)

    with zmq.Context() as context, context.socket(zmq.SUB) as socket, ThreadPoolExecutor() as pool:
        socket.rcvhwm, socket.rcvtimeo = 10, 10_000
        socket.subscribe("")
        socket.connect(endpoint)
        sending = pool.submit(send, PatientPublisher(endpoint, threading.Event()))
        socket.poll(30_000)
        time.sleep(0.3)
        assert not sending.done()
        assert [json.loads(socket.recv_multipart()[1])["seq"] for _ in range(count)] == [
            *range(count)
        ]


def test_fast_video_of_a_trace_is_short_and_shows_the_path(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps([[n, 20 + n / 6, 41] for n in range(600)]))
    called("replay", tmp_path / "a.json", "--fps", 60, "--speed", 20, "--out", tmp_path / "a.mp4")
    video = cv2.VideoCapture(str(tmp_path / "a.mp4"))
    assert len(decode(tmp_path / "a.mp4")) == 30
    assert video.get(cv2.CAP_PROP_FPS) == pytest.approx(60, rel=0.05)
    last = [video.read()[1] for _ in range(30)][-1]
    assert last[41, 100:115, 2].min() > 100 > last[10, 60:115, 2].max()


def test_several_trials_need_a_choice(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.json").write_text("[[0, 50, 50]]")
    with pytest.raises(ZfdError, match="--trial: a, b"):
        called("replay", tmp_path, "--out", tmp_path / "a.mp4")
    called("replay", tmp_path, "--trial", "b", "--out", tmp_path / "a.mp4")
    assert len(decode(tmp_path / "a.mp4")) == 1
