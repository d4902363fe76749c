"""Floors on real footage, by the scorer that comes with it."""

import json

import cv2
import numpy as np
import pandas as pd
import pytest

from bench.measuring import shared_score
from tests.analysis.paths import analysed, tank
from tests.commands import called, zfd
from tests.footage import decode, video_of, write_video
from tests.scenes import agreement, track
from zfd.layouts.fitting import LayoutChoice

FLOORS = {
    "adults-8-top": {"recall": 0.99, "precision": 0.99, "idf1": 0.90},
    "juveniles-14-top": {"recall": 0.99},
    "guppies-8-large": {"recall": 0.98},
    "larvae-16-wells": {"recall": 0.98},
    "adults-5-side": {"recall": 0.80, "precision": 0.80},
}


@pytest.mark.parametrize("name", FLOORS)
def test_clip_is_tracked_with_default_settings(name, data, tmp_path):
    clip = data / "clips" / name
    info = json.loads((clip / "info.json").read_text())
    given = ("--layout", info["layout"]) if "layout" in info else ("--fish", info["fish"])
    zfd("record", video_of(clip), *given, "--out", tmp_path / "run")
    called("export", tmp_path / "run", "--out", tmp_path / "tracks.csv")
    score = shared_score(tmp_path / "tracks.csv", clip)
    assert all(score[key] >= floor for key, floor in FLOORS[name].items()), score


@pytest.mark.parametrize("name", ["larva-probe", "larva-dish", "larva-noisy", "larva-closeup"])
def test_larva_and_nothing_else_is_followed(name, data):
    """In these clips the larva is the one dark thing that travels; a probe is pale, prey bright."""
    frames = decode(video_of(data / "clips" / name))
    places = track(frames, LayoutChoice(fish=1)).places[:, 0]
    seen = np.flatnonzero(np.isfinite(places[:, 0]))
    assert len(seen) > 0.95 * len(frames)
    for frame in seen:
        near, around = (cv2.getRectSubPix(frames[frame], (n, n), places[frame]) for n in (21, 79))
        assert np.median(around) - near.min() > 30
    assert np.linalg.norm(places[seen[-1]] - places[seen[0]]) > 50
    assert np.nanmax(np.linalg.norm(np.diff(places, axis=0), axis=1)) < 40


@pytest.fixture(scope="module")
def adults(data):
    clip = data / "clips" / "adults-8-top"
    table = pd.read_csv(clip / "reference.csv").pivot(index="frame", columns="id")
    frames = decode(video_of(clip))
    table = table.reindex(range(len(frames)))
    return frames, np.stack([table["x"], table["y"]], axis=-1)


class Altered:
    """Frames that are changed as they are asked for, since they would fill the memory."""

    def __init__(self, frames, order, change):
        self.frames, self.order, self.change = frames, order, change

    def __len__(self):
        return len(self.order)

    def __getitem__(self, index):
        return self.change(self.frames[self.order[index]], index)


GRAIN = np.random.default_rng(0).standard_normal(4_000_000, np.float32)


def grainy(frame, index, deviation):
    start = index * 7919 % (len(GRAIN) - frame.size)
    grain = GRAIN[start : start + frame.size].reshape(frame.shape)
    return cv2.addWeighted(frame, 1, grain, deviation, 0, dtype=cv2.CV_8U)


def scaled(frame, scale):
    return cv2.resize(frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


CHANGES = {
    "inverted": (1, lambda frame, _: 255 - frame),
    "shrunk": (0.4, lambda frame, _: scaled(frame, 0.4)),
    "enlarged": (3, lambda frame, _: scaled(frame, 3)),
    "grainy": (1, lambda frame, index: grainy(frame, index, 12)),
    "halved midway": (1, lambda frame, index: frame // 2 if index >= 254 else frame),
}


@pytest.mark.parametrize("change", CHANGES)
def test_altered_footage_is_tracked_as_well(change, adults):
    (frames, truth), (scale, alter) = adults, CHANGES[change]
    result = track(Altered(frames, range(len(frames)), alter), LayoutChoice(fish=8), fps=28)
    assert min(agreement((result.places + 0.5) / scale - 0.5, truth, 20)) >= 0.98


def test_heavily_compressed_footage_is_tracked_as_well(adults, tmp_path):
    frames, truth = adults
    video = write_video(tmp_path / "small.mp4", frames, crf="40", preset="ultrafast")
    assert min(agreement(track(decode(video), LayoutChoice(fish=8), 28).places, truth, 20)) >= 0.98


@pytest.fixture(scope="module")
def plain(adults):
    return track(adults[0], LayoutChoice(fish=8), 28).places


def swum_px(places):
    tables = analysed(places.transpose(2, 0, 1), 28, tank(8, px_per_cm=None), length_px=63)
    return tables.summary["distance_px"].sum()


@pytest.mark.parametrize("held", [60, 130, 300, 507])
def test_frame_held_for_two_minutes_under_noise_keeps_its_fish_and_adds_no_distance(
    held, adults, plain
):
    frames, truth = adults
    order = [*range(held), *[held] * 120 * 28, *range(held, len(frames))]
    footage = Altered(frames, order, lambda frame, index: grainy(frame, index, 3))
    places = track(footage, LayoutChoice(fish=8), 28).places
    assert min(agreement(places, truth[order], 20)) >= 0.98
    assert swum_px(places) == pytest.approx(swum_px(plain), rel=0.03)


def test_hand_over_a_dark_seam_leaves_the_seam_in_the_background(data):
    frames = decode(video_of(data / "clips" / "adults-5-side"))
    plain = track(frames, LayoutChoice(fish=5), 20).places
    for index in range(134, 163):
        cv2.ellipse(frames[index], (3 * index - 303, 480), (64, 160), 0, 0, 360, 50, cv2.FILLED)
    handled = track(frames, LayoutChoice(fish=5), 20).places
    assert min(agreement(handled[180:], plain[180:], 15)) > 0.65


@pytest.mark.parametrize("live", [False, True], ids=["file", "live"])
def test_tank_that_awaits_its_fish_has_none_until_they_come(live, data):
    frames = decode(video_of(data / "clips" / "juveniles-14-top"))
    empty, plain = (
        np.sort(frames[::13], axis=0)[-3],
        track(frames, LayoutChoice(fish=14), 25).places,
    )
    footage = [grainy(empty, index, 1) for index in range(600)] + frames
    places = track(footage, LayoutChoice(fish=14), 25, live).places
    assert np.isnan(places[:600]).all()
    assert min(agreement(places[-100:], plain[-100:], 10)) > 0.95
