"""zfd record"""

import signal
import threading
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from zfd.cli import options, training_options
from zfd.cli.scale_options import WidthCm
from zfd.core.errors import ZfdError
from zfd.layouts.model import Overrides


def record(
    source: options.Sources,
    fish: options.Fish = None,
    layout: options.LayoutName = None,
    out: Annotated[Path | None, typer.Option(help="A new folder for the recording.")] = None,
    width_cm: WidthCm = None,
    duration: options.Duration = None,
    fps: options.Fps = None,
    realtime: Annotated[
        bool, typer.Option("--realtime", help="Play a file at its own pace.")
    ] = False,
    publish: Annotated[
        str | None,
        typer.Option(metavar="ENDPOINT", help="Send live messages: tcp://127.0.0.1:5556."),
    ] = None,
    identify: Annotated[
        bool,
        typer.Option("--identify", help="Learn the individuals from the footage, and name them."),
    ] = False,
    model: Annotated[
        Path | None,
        typer.Option(help="Name fish with this model; with --identify, go on learning."),
    ] = None,
    effort: training_options.Effort = None,
    save_video: Annotated[bool, typer.Option("--save-video", help="Keep the footage.")] = False,
    threshold: options.Threshold = None,
    min_area: options.MinArea = None,
    max_area: options.MaxArea = None,
    polarity: options.Polarity = None,
) -> None:
    """Track the fish in a video or from a camera. Ctrl-C ends the recording cleanly.

    Example: zfd record tank.mp4 --fish 8 --out run1
    """
    from zfd.capture.address import is_stored, source_name
    from zfd.service.children import give_way
    from zfd.service.frames.feed import Feed
    from zfd.service.frames.wire import COUNTING_S, WATCH_S, CaptureJob

    out = out or Path(f"{source_name(source[0])}-{datetime.now():%Y%m%d-%H%M%S}")
    watch_s = COUNTING_S if fish is None and layout is None else WATCH_S
    if not realtime and all(is_stored(Path(each)) for each in source):
        # Threads that take turns, and do not interrupt each other, get through a file sooner.
        give_way(0)
    with ExitStack() as stack:
        # Capture opens and samples the source while this process loads the tracker.
        feed = stack.enter_context(Feed(CaptureJob(source, fps, duration, realtime, watch_s)))
        from zfd.cli import showing
        from zfd.layouts.fitting import LayoutChoice
        from zfd.service.recorder import Recorder, RecordJob

        overrides = Overrides(
            threshold=threshold, min_area_px=min_area, max_area_px=max_area, polarity=polarity
        )
        settings: dict[str, object] = {
            "fish": fish,
            "layout": layout,
            "duration_s": duration,
            "fps": fps,
        }
        settings |= {"realtime": realtime, "save_video": save_video, "identify": identify}
        settings |= {"model": model and str(model.absolute()), "width_cm": width_cm}
        choice = LayoutChoice(layout, fish, overrides, width_cm)
        job = RecordJob(choice, out, publish, save_video, settings, model, identify, effort or 1.0)
        with showing.patience():
            recorder = Recorder(feed, job, stack)
        showing.show_start(recorder, out)
        stop = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN or number == signal.SIGINT:
                stack.callback(signal.signal, number, signal.signal(number, lambda *_: stop.set()))
        with showing.progress_bar(None if duration else recorder.info.frames, duration) as show:
            summary = recorder.run(stop, show)
        feed.close()
        showing.show_summary(summary, out)
    if summary.error:
        raise ZfdError(f"{summary.error}; {out} keeps what was recorded until then")
