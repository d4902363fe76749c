"""Small recordings with known faults, and the page's server in a thread."""

import json
import threading
import urllib.error
import urllib.request
from contextlib import contextmanager
from datetime import UTC, datetime

import numpy as np

from zfd.core.events import Event
from zfd.core.rows import ALONE, ARENA_ROW, FRAME_ROW, MERGED, TRACK_ROW, Block
from zfd.identity.crops import CROP
from zfd.identity.gallery import Gallery, write_gallery
from zfd.identity.model import Card, Fish, Version, write_card
from zfd.layouts.model import Arena, Layout, Zone
from zfd.store.header import Header
from zfd.store.writer import Naming, RecordingWriter
from zfd.web.server import make_server
from zfd.web.site import Access, Site, listen, page_address

FRAMES, FPS = 100, 10
CONFLICT = (
    "conflict: version 1 says that version 2's ada is bo, bo is ada. Look at the fish, then run"
    " `zfd model rollback` if the earlier one is right, or retrain with --trust"
)


def write_lanes(folder, names=None, events=()):
    """Three tracks swim right at y = 50, 150 and 250.

    The first two are merged in frames 38 and 39. Track t is tracklet t − 1 until frame 40, then
    t + 9 until frame 80, and then t + 19. `names` maps tracklets to fish.
    """
    header = Header(
        zfd_version="0", name="lanes", source=("gone.mp4",), live=False, timed=True,
        started_utc=datetime(2027, 1, 1, tzinfo=UTC), settings={},
    )  # fmt: skip
    zones = (Zone(name="top", rect=(0, 0, 400, 100)),)
    arena = Arena(name="tank", fish=3, rect=(0, 0, 400, 300), zones=zones)
    frames, tracks = np.zeros(FRAMES, FRAME_ROW), np.zeros((FRAMES, 3), TRACK_ROW)
    frames["frame"] = range(FRAMES)
    frames["time_s"] = frames["frame"] / FPS
    tracks["x_px"], tracks["y_px"] = 50 + 3 * frames["frame"][:, None], [50, 150, 250]
    tracks["tracklet"], tracks["state"] = frames["frame"][:, None] // 40 * 10 + range(3), ALONE
    tracks["state"][38:40, :2] = MERGED
    namings = [Naming(tracklet, fish, 0.9, "model") for tracklet, fish in (names or {}).items()]
    with RecordingWriter(folder) as writer:
        scene = np.full((300, 400), 200, np.uint8)
        writer.begin(header, Layout(size_px=(400, 300), arenas=(arena,)), scene)
        block = Block(frames, tracks, np.zeros((FRAMES, 1), ARENA_ROW))
        writer.append(block.take(slice(60)), [], namings)
        writer.seal()
        writer.append(block.take(slice(60, None)), list(events), [])
    return folder


def write_named(folder, conflict=False):
    """Lanes in which ada and bo have each other's names from 4 s to 8 s, and a model's card."""
    fish = "ada", "bo", "cy"
    names = {tens + index: name for tens in (0, 10, 20) for index, name in enumerate(fish)}
    events = [Event("training", 90, 9.0, cause=CONFLICT)] * conflict
    write_lanes(folder, names | {10: "bo", 11: "ada"}, events)
    (model := folder / "model").mkdir()
    versions = []
    for number in (1, 2):
        pictures = np.random.default_rng(number).integers(0, 255, (6, 24, 64, 3), np.uint8)
        days = np.repeat(np.array(["2027-01-01", f"2027-01-0{number + 1}"], "datetime64[D]"), 3)
        write_gallery(model, number, Gallery(pictures, np.tile(range(3), 2), days))
        versions.append(
            Version(
                number=number, trained_utc=datetime(2027, 1, number, tzinfo=UTC), outputs=(0, 1, 2),
                pictures=6, days=(), accuracy=0.9, held_back=3,
            )
        )  # fmt: skip
    card = Card(
        backbone="cnn", fine_tuned=True, preparation=CROP, augmentation="crop",
        fish=tuple(Fish(*each) for each in enumerate(fish)), versions=tuple(versions),
    )  # fmt: skip
    write_card(model, card)
    return folder


@contextmanager
def page_server(*places, samples=None, token=None):
    """Yield the address of a page on 127.0.0.1."""
    with listen("127.0.0.1", 0) as listener:
        server = make_server(Site(places, Access("127.0.0.1", token)), samples)
        thread = threading.Thread(target=server.run, args=([listener],))
        address = page_address(listener)
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()


def call(address, body=None, method=None, headers=None):
    """Return a request's status, and its JSON or else its bytes."""
    headers = {"Content-Type": "application/json"} | (headers or {})
    data = None if body is None else json.dumps(body).encode()
    try:
        answer = urllib.request.urlopen(
            urllib.request.Request(address, data, headers, None, False, method)
        )
    except urllib.error.HTTPError as error:
        answer = error
    with answer:
        content = answer.read()
    is_json = content and answer.headers.get_content_type() == "application/json"
    return answer.status, json.loads(content) if is_json else content
