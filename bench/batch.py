"""zfd batch, beside the shell loops that it replaces."""

import os

from bench.measuring import ADULTS, ZFD, repeat_video, run

LOOP = 'for video in "$1"/*; do "$0" record "$video" --fish 8 --out "$2/${video##*/}" || exit; done'
SIDE_BY_SIDE = 'ls "$1" | xargs -P "$4" -I {} "$0" record "$1/{}" --fish 8 --out "$2/{}"'
ANALYSIS = ' && "$0" analyze "$2" --out "$3"'


def batch(folder):
    """copies of adults-8-top, from the videos to the report"""
    for count, repeats in ((12, 1), (4, 10)):
        place = folder / f"batch-{count}"
        videos = place / "videos"
        videos.mkdir(parents=True)
        for index in range(count):
            repeat_video(ADULTS, repeats, videos / f"{index}.avi")
        command = ZFD, "batch", videos, "--fish", 8, "--out", place / "batch"
        ours = run(*command)
        yield f"{count} videos of {508 * repeats:,} frames", ours
        for name, script in (("a shell loop", LOOP), ("xargs -P", SIDE_BY_SIDE)):
            places = videos, place / name, place / f"{name} results"
            peer = run("sh", "-c", script + ANALYSIS, ZFD, *places, os.cpu_count())
            yield f"  {name}", f"{peer}; zfd batch is {peer.wall_s / ours.wall_s:.2f}×"
        yield "  again, with nothing left to track", run(*command)
