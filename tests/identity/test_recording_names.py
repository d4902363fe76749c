"""Names in recordings, through the commands."""

import os
import shutil
import signal

import numpy as np
import pandas as pd
import psutil
import pytest

from bench.identity import named_truth, usual_names
from bench.measuring import free_endpoint, shared_score
from bench.serving import wait_until
from tests.commands import called, refusal, running, zfd
from tests.footage import decode, video_of, write_video
from zfd.bus.client import Subscriber
from zfd.identity.model import read_card
from zfd.store.recording import Recording

TANK = "--fish", 4, "--size", "480x360", "--duration", 15
LEARN = "--identify", "--effort", 0.3
CAMERA = "sim:fish=4,width=480,height=360,take=5,duration_s=600"


def test_real_fish_are_learnt_without_labels_and_keep_their_names_later(data, tmp_path):
    clip = data / "clips" / "adults-8-top"
    frames = decode(video_of(clip))
    for half, how in enumerate([("--identify",), ("--model", tmp_path / "0" / "model")]):
        part = frames[254 * half :][:254]
        video = write_video(tmp_path / f"{half}.mkv", part, "rawvideo", "gray", np.arange(254) / 28)
        zfd("record", video, "--fish", 8, *how, "--out", tmp_path / str(half))
        called("export", tmp_path / str(half), "--out", tmp_path / f"{half}.csv")
    first, second = (pd.read_csv(tmp_path / f"{half}.csv") for half in "01")
    pd.concat([first, second.assign(frame=second["frame"] + 254)]).to_csv(tmp_path / "both.csv")
    assert shared_score(tmp_path / "both.csv", clip, "fish")["idf1"] >= 0.985


@pytest.fixture(scope="module")
def enrolled(tmp_path_factory):
    """A recording that has learnt four simulated fish, and the name that each of them got."""
    folder = tmp_path_factory.mktemp("enrolled")
    called("simulate", "--out", folder / "clip", *TANK)
    zfd("record", folder / "clip" / "video.mp4", "--fish", 4, *LEARN, "--out", folder / "run")
    return folder / "run", usual_names(named_truth(folder / "run", folder / "clip"))


def rightly_named(recording, clip, names):
    named = named_truth(recording, clip)
    return (named["fish"] == named["id"].map(names)).mean()


def test_window_rolls_on_to_a_later_day_and_a_fish_can_be_added(enrolled, tmp_path):
    model, names = shutil.copytree(enrolled[0] / "model", tmp_path / "model"), enrolled[1].copy()
    called("fish", "retire", model, names[2])
    called("fish", "add", model, "newcomer")
    names[2] = "newcomer"
    called("simulate", "--out", tmp_path / "clip", *TANK, "--day", 2)
    video = tmp_path / "clip" / "video.mp4"
    zfd("record", video, "--fish", 4, *LEARN, "--model", model, "--out", tmp_path / "run")
    assert rightly_named(tmp_path / "run", tmp_path / "clip", names) >= 0.98
    assert read_card(tmp_path / "run" / "model").version.number == 2
    assert read_card(model).version.number == 1


def test_strangers_have_no_names_and_that_is_an_event(enrolled, tmp_path):
    called("simulate", "--out", tmp_path / "clip", *TANK, "--seed", 1, "--duration", 40)
    video = tmp_path / "clip" / "video.mp4"
    printed = zfd("record", video, "--fish", 4, "--model", enrolled[0], "--out", tmp_path / "run")
    assert Recording(tmp_path / "run").tracks()["fish"].notna().mean() < 0.3
    assert "names degraded" in printed


def test_renaming_reaches_the_stored_names_and_the_model(enrolled, tmp_path):
    run = shutil.copytree(enrolled[0], tmp_path / "run")
    before = Recording(run).tracks()["fish"]
    called("fish", "rename", run, "fish-2", "Åda")
    assert Recording(run).tracks()["fish"].equals(before.replace("fish-2", "Åda"))
    assert "Åda" in called("model", "show", run)
    assert "already" in refusal("fish", "rename", run, "fish-1", "Åda")
    assert "cannot be used" in refusal("fish", "rename", run, "fish-1", "=1+1")


def test_live_names_outlast_a_stalled_and_a_killed_identifier(enrolled, tmp_path):
    model, endpoint = shutil.copytree(enrolled[0] / "model", tmp_path / "model"), free_endpoint()
    options = "--fish", 4, "--model", model, "--publish", endpoint, "--out", tmp_path / "run"
    frames = []
    with (
        Subscriber(endpoint, kinds=["tracks"]) as bus,
        running("record", CAMERA, *options) as process,
    ):

        def hear_names():
            while received := bus.receive(timeout_s=0):
                frames.append(received.message)
            return {fish.fish for fish in frames[-1].tracks} if frames else set()

        wait_until(lambda: hear_names() == set(enrolled[1]))
        children = psutil.Process(process.pid).children()
        (identifier,) = (child for child in children if "identifier" in " ".join(child.cmdline()))
        identifier.suspend()
        heard = len(frames)
        wait_until(lambda: hear_names() and len(frames) > heard + 90)
        identifier.kill()
        called("fish", "rename", model, "fish-1", "ada")
        wait_until(lambda: "ada" in hear_names())
        called("fish", "rename", model, "fish-2", "bo")
        wait_until(lambda: "bo" in hear_names())
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0
    assert np.diff([message.time_s for message in frames]).max() < 2  # of a stall of 3 s
    assert "fish-2" not in set(Recording(tmp_path / "run").tracks()["fish"])


def test_damaged_model_is_refused_before_anything_is_recorded(enrolled, clip, tmp_path):
    model = shutil.copytree(enrolled[0] / "model", tmp_path / "model")
    (model / "model-1.onnx").write_bytes(b"not a network")
    said = refusal("record", clip / "video.mp4", "--model", model, "--out", tmp_path / "run")
    assert "model-1.onnx" in said
    assert not (tmp_path / "run").exists()


def test_running_a_model_needs_no_tensorflow_and_training_says_that_it_does(enrolled, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['tensorflow'] = None")
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    options = {"env": {"PYTHONPATH": path}, "cwd": tmp_path}
    video = enrolled[0].parent / "clip" / "video.mp4"
    assert "fish-4" in zfd("record", video, "--fish", 4, "--model", enrolled[0], **options)
    assert "[train]" in refusal("record", video, "--identify", **options)
    assert "[train]" in refusal("train", tmp_path, "--out", "model", **options)


def test_camera_is_learnt_and_its_time_before_that_is_named_afterwards(tmp_path):
    options = "--fish", 4, "--identify", "--effort", 0.15, "--duration", 6
    zfd("record", CAMERA, *options, "--out", tmp_path / "run")
    tracks = Recording(tmp_path / "run").tracks()
    assert tracks["fish"].notna().mean() > 0.95
    assert not tracks.dropna(subset="fish").duplicated(["frame", "fish"]).any()


def test_fish_too_small_to_tell_apart_get_no_names(data, tmp_path):
    video, out = video_of(data / "clips" / "adults-5-side"), tmp_path / "run"
    said = refusal("record", video, "--fish", 5, "--identify", "--effort", 0.1, "--out", out)
    assert "cannot be told apart" in said
    assert Recording(out).tracks()["fish"].isna().all()
