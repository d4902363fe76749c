"""Tracking one video of a batch, on this machine or on a cluster's."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import av

from zfd.batch import folder
from zfd.batch.feed import DirectFeed
from zfd.batch.jobs import Job, Outcome, Tracking, video_state
from zfd.core.errors import ZfdError
from zfd.service.recorder import Recorder, RecordJob
from zfd.service.reporting import Progress


def track(
    job: Job,
    tracking: Tracking,
    out: Path,
    one_core: bool,
    show: Callable[[float], None] = lambda _: None,
) -> Outcome:
    """Leave the video's recording in the batch's folder. `show` is told the share that is done."""
    try:
        with folder.workplace(out) as made:
            notes = _record(job, tracking, made, one_core, show)
            if video_state(job.video, job.label, tracking.digest())[1] != job.digest:
                raise ZfdError("the video or the layout changed while the batch ran")
            folder.keep_recording(out, job, made, notes)
    except (ZfdError, OSError, av.FFmpegError) as error:
        return Outcome(_about(job, error))
    return Outcome(notes=notes)


def _record(
    job: Job, tracking: Tracking, made: Path, one_core: bool, show: Callable[[float], None]
) -> tuple[str, ...]:
    choice, fps, duration_s = tracking
    settings = {"fish": choice.fish, "layout": choice.name, "width_cm": choice.width_cm}
    settings |= {"duration_s": duration_s, "fps": fps}
    feed = DirectFeed(job.video, fps, duration_s, one_core)
    with ExitStack() as stack:
        recorder = Recorder(feed, RecordJob(choice, made, settings=settings), stack)

        def report(now: Progress) -> None:
            by_time = (now.time_s or 0) / duration_s if duration_s else 0
            show(min(max(now.frames / (recorder.info.frames or 1e9), by_time), 1))

        summary = recorder.run(threading.Event(), report)
    if summary.error:
        raise ZfdError(summary.error)
    counted = f"the number of fish, {len(summary.tracks)}, is estimated; give --fish if it is wrong"
    return *(_about(job, note) for note in summary.notes), *[counted] * summary.fish_estimated


def _about(job: Job, message: object) -> str:
    """Return a message with no path of the video in it, since it is shown beside the name."""
    text = str(message).removeprefix(f"{job.video}: ").replace(str(job.video), "it")
    return text.encode(errors="replace").decode()
