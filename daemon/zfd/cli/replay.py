"""zfd replay"""

import math
import signal
import threading
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from zfd.cli import export, options
from zfd.core.errors import ZfdError

if TYPE_CHECKING:
    from zfd.formats.tracked import Tracked

SLOWEST, FASTEST = 0.001, 1e6
LISTED_TRIALS = 5


def _parse_speed(text: str | float) -> float:
    try:
        speed = math.inf if text == "max" else float(str(text).rstrip("x×"))
    except ValueError:
        speed = math.nan
    if not (SLOWEST <= speed <= FASTEST or speed == math.inf):
        raise typer.BadParameter(f"give max, or a number from {SLOWEST} to {FASTEST:,.0f}")
    return speed


def replay(
    source: Annotated[
        Path, typer.Argument(metavar="INPUT", help="A recording, or another tool's file.")
    ],
    speed: Annotated[
        float,
        typer.Option(parser=_parse_speed, metavar="N", help="Times its own pace: 0.5, 10 or max."),
    ] = 1.0,
    out: Annotated[Path | None, typer.Option(help="Write this .mp4 video.")] = None,
    publish: Annotated[
        str | None,
        typer.Option(
            metavar="ENDPOINT",
            help="Send live messages here. Without --out, it is tcp://127.0.0.1:5556.",
        ),
    ] = None,
    layout: options.LayoutName = None,
    fps: Annotated[
        float | None, options.number_option("Frames a second, for an input with no times.")
    ] = None,
    start: export.Start = None,
    end: export.End = None,
    loop: Annotated[bool, typer.Option("--loop", help="Send it again until Ctrl-C.")] = False,
    trial: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which one, if the input holds several.")
    ] = None,
    force: options.Force = False,
) -> None:
    """Play a recording or a trace at any speed, to subscribers as a live tank or into a video.

    Example: zfd replay run1 --speed 4 --publish tcp://127.0.0.1:5556
    """
    from zfd.bus.messages import DEFAULT_ENDPOINT
    from zfd.service.patient_publisher import PatientPublisher

    span_s, endpoint = export.span(start, end), publish or (None if out else DEFAULT_ENDPOINT)
    if out and out.suffix.lower() != ".mp4":
        raise ZfdError(f"{out}: end the video's name in .mp4")
    if out and speed == math.inf:
        raise ZfdError("a video needs a number for --speed")
    if loop and not endpoint:
        raise ZfdError("a video cannot --loop; that is for --publish")
    with ExitStack() as stack:
        stop = threading.Event()
        # Bound first, so that subscribers join while the input is read.
        publisher = endpoint and stack.enter_context(closing(PatientPublisher(endpoint, stop)))
        setups = _open(source, layout, fps, trial)
        if not setups[0].timed:
            if span_s != (0, math.inf):
                raise ZfdError(f"{source} has no times to choose by; give --fps")
            typer.echo("It has no times, so 25 frames count as a second; --fps gives its rate.")
        if out:
            with export.output_of(setups[0].recording, out, force) as path:
                export.draw(setups, path, span_s, speed)
            typer.echo(f"Wrote {out}")
        if publisher:
            from zfd.capture.address import source_name
            from zfd.cli.showing import progress_bar
            from zfd.service.replaying import Replay

            player, recording = Replay(setups, span_s, speed), setups[0].recording
            tank = recording.header.name if recording else source_name(f"{setups[0].name}.trace")
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.signal(number, lambda *_: stop.set()))
            typer.echo(f"Replaying as the tank {tank} on {endpoint}")
            publisher.await_subscribers()
            with progress_bar(None, None if loop else min(span_s[1], setups[-1].last_s)) as show:
                frames = player.run(tank, publisher, stop, show, loop)
            typer.echo(f"Sent {frames} frames")


def _open(
    source: Path, layout: str | None, fps: float | None, trial: str | None
) -> list["Tracked"]:
    """Return the one trial that is meant, under each layout that it has had."""
    from zfd.formats.inputs import open_inputs

    found = list(open_inputs([source], layout, fps))
    chosen = [each for each in found if trial in (None, each.name)]
    if len({id(each.recording or each) for each in chosen}) != 1:
        names = ", ".join(each.name for each in found[:LISTED_TRIALS])
        more = f" and {len(found) - LISTED_TRIALS} more" * (len(found) > LISTED_TRIALS)
        raise ZfdError(f"choose one trial of {source} with --trial: {names}{more}")
    return chosen
