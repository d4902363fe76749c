"""Naming fish: accuracy on later data, and what it costs."""

import shutil
import subprocess
import time

import numpy as np
import pandas as pd

from bench.commands import listen
from bench.measuring import ADULTS, DATA, ZFD, run, shared_score
from zfd.identity.gallery import read_gallery
from zfd.identity.matching import matching_chance, window_size
from zfd.identity.model import read_card
from zfd.identity.photos import photos_under
from zfd.identity.running import Model
from zfd.store.recording import Recording

PHOTOS = DATA / "photos-5-side"
DAYS = 19


def photo_accuracy(model, photos, table):
    run(ZFD, "identify", photos, "--model", model, "--out", table, "--force")
    named = pd.read_csv(table)
    return (named["path"].str.split("/").str[-2] == named["fish"]).mean()


def named_truth(recording, clip):
    """Return the name that was given nearest each true position; '' where there was none."""
    pairs = pd.read_csv(clip / "reference.csv").merge(Recording(recording).tracks(), on="frame")
    pairs["apart"] = np.hypot(pairs["x"] - pairs["x_px"], pairs["y"] - pairs["y_px"])
    nearest = pairs.sort_values("apart").drop_duplicates(["frame", "id"])
    return nearest.assign(fish=nearest["fish"].where(nearest["apart"] < 20).fillna(""))


def usual_names(named):
    return named[named["fish"] != ""].groupby("id")["fish"].agg(lambda names: names.mode()[0])


def enrolment(folder):
    """adults-8-top with --identify, training included"""
    cost = run(
        ZFD, "record", ADULTS, "--fish", 8, "--identify", "--out", folder / "run", memory=True
    )
    run(ZFD, "export", folder / "run", "--out", folder / "tracks.csv")
    yield "zfd record --identify (target 60 s)", cost
    yield (
        "IDF1 by fish (target 0.985)",
        shared_score(folder / "tracks.csv", ADULTS.parent, "fish")["idf1"],
    )
    model = "--model", folder / "run"
    yield (
        "zfd record --model",
        run(ZFD, "record", ADULTS, "--fish", 8, *model, "--out", folder / "b"),
    )


def backbones(folder):
    """photos-5-side: trained on `early`, named on `late`"""
    few = folder / "few"
    for fish in sorted((PHOTOS / "early").iterdir()):
        (few / fish.name).mkdir(parents=True)
        paths = photos_under(fish)
        for index in np.linspace(0, len(paths) - 1, 10).astype(int):
            shutil.copy(paths[index], few / fish.name)
    trials = [("default, all photos", PHOTOS / "early", ())]
    trials += [("cnn, all photos", PHOTOS / "early", ("--backbone", "cnn"))]
    trials += [("paper's augmentation, all photos", PHOTOS / "early", ("--augment", "paper"))]
    trials += [("cnn, 10 a fish", few, ("--backbone", "cnn"))]
    for tuning in ((), ("--fine-tune",)):
        for name in ("resnet18", "inception-v3", "vit-b32"):
            trials += [
                (" ".join([name, *tuning]) + ", 10 a fish", few, ("--backbone", name, *tuning))
            ]
    for name, photos, options in trials:
        model = folder / "model"
        cost = run(ZFD, "train", photos, "--out", model, *options, memory=True)
        accuracy, loaded = (
            photo_accuracy(model, PHOTOS / "late", folder / "names.csv"),
            Model(model),
        )
        pictures, start_s = read_gallery(model, 1).pictures[:16], time.perf_counter()
        loaded.network.run(pictures, "scores")
        each_ms = (time.perf_counter() - start_s) / len(pictures) * 1000
        yield name, f"{accuracy:.3f}; {cost}; {each_ms:.1f} ms a picture"
        shutil.rmtree(model)


def monte_carlo(folder):
    """5 fish, 82% a photo"""
    for rule in ("majority", "optimal"):
        size = window_size(5, 0.82, rule=rule)
        yield (
            rule,
            f"window {size}: all match in {matching_chance(5, 0.82, size, rule):.1%} of runs",
        )


def photo_days(folder):
    """simulated photos, 5 fish, 10 a day; share of each day's 30 other photos named rightly"""
    for day in range(DAYS):
        new, tested = folder / f"2027-01-{day + 1:02}", folder / f"tested-{day}"
        scene = "simulate", "--fish", 5, "--size", "1280x1024", "--day", day
        run(ZFD, *scene, "--photos", 10, "--out", new)
        run(ZFD, *scene, "--photos", 30, "--take", 1, "--out", tested)
        if day == 0:
            run(ZFD, "train", new, "--out", folder / "rolling")
            shutil.copytree(folder / "rolling", folder / "fixed")
        else:
            groups = np.random.default_rng(day).permutation(5)
            for fish, group in zip(sorted(new.iterdir()), groups, strict=True):
                fish.rename(new / f"group-{group}")
            run(ZFD, "retrain", new, "--model", folder / "rolling")
        rolling, fixed = (
            photo_accuracy(folder / m, tested, folder / "t.csv") for m in ("rolling", "fixed")
        )
        yield f"day {day + 1}", f"{rolling:.3f} with the window, {fixed:.3f} without"


def video_days(folder):
    """simulated video, 5 fish, 20 s a day, no labels; share of positions with the first day's
    name"""
    for day in range(DAYS):
        clip, out = folder / f"clip-{day}", folder / f"day-{day}"
        run(ZFD, "simulate", "--out", clip, "--fish", 5, "--size", "640x480", "--day", day)
        record = ZFD, "record", clip / "video.mp4", "--fish", 5
        run(
            *record, "--identify", "--out", out, *["--model", folder / f"day-{day - 1}"] * (day > 0)
        )
        run(*record, "--model", folder / "day-0", "--out", folder / f"fixed-{day}")
        named = [named_truth(each, clip) for each in (out, folder / f"fixed-{day}")]
        names = usual_names(named_truth(folder / "day-0", folder / "clip-0"))
        rolling, fixed = ((each["fish"] == each["id"].map(names)).mean() for each in named)
        version = read_card(out / "model").version.number
        yield (
            f"day {day + 1}",
            f"{rolling:.3f} with the window (version {version}), {fixed:.3f} without",
        )


def window_sizes(folder):
    """adults-8-top: crops a fish from its first 60%, tested on its last 20%; model-labelled"""
    from zfd.models.learning import Learner

    run(ZFD, "record", ADULTS, "--fish", 8, "--identify", "--out", folder / "run")
    card, gallery = read_card(folder / "run" / "model"), read_gallery(folder / "run" / "model", 1)
    for count in (15, 100, 250):
        learner = Learner(card)
        learner.fit(gallery.take(~gallery.latest(0.4)).thinned(count), 1.0)
        yield f"{count} crops a fish", learner.measure(gallery.take(gallery.latest(0.2))).accuracy


def live_names(folder):
    """simulated, 800×600, 60 frames/s, 8 fish, 30 s, with a model learnt on another swim"""
    for take in (0, 1):
        options = "--fish", 8, "--fps", 60, "--duration", 30, "--take", take
        run(ZFD, "simulate", "--out", folder / f"take-{take}", *options)
    learn = ZFD, "record", folder / "take-0" / "video.mp4", "--fish", 8, "--identify"
    subprocess.run([*map(str, learn), "--out", folder / "learnt"], check=True, capture_output=True)
    source = (
        folder / "take-1" / "video.mp4",
        "--fish",
        8,
        "--realtime",
        "--model",
        folder / "learnt",
    )
    heard = listen(folder / "live", *source)
    yield "positions", heard.describe()
    starts_s, waits_s, unnamed = {}, {}, set()
    for message in heard.frames[120:]:
        for fish in (fish for fish in message.tracks if not fish.merged):
            waited_s = message.time_s - starts_s.setdefault(fish.tracklet, message.time_s)
            if fish.fish:
                waits_s.setdefault(fish.tracklet, waited_s)
            elif waited_s > 1:
                unnamed.add(fish.tracklet)
    median, most = np.percentile(list(waits_s.values()), [50, 100])
    yield (
        "name after a crossing (target 1 s)",
        (
            f"median {median:.2f} s, most {most:.2f} s, of {len(waits_s)}; {len(unnamed)}"
            " unnamed after 1 s"
        ),
    )
    named = named_truth(folder / "live", folder / "take-1")
    names = usual_names(named_truth(folder / "learnt", folder / "take-0"))
    yield "positions named rightly", f"{(named['fish'] == named['id'].map(names)).mean():.3f}"
