"""zfd inspect"""

from pathlib import Path
from typing import Annotated

import typer

from zfd.cli import options
from zfd.core.errors import ZfdError
from zfd.layouts.model import Overrides


def inspect(
    source: options.Sources,
    out: Annotated[Path, typer.Option(help="A .png file.")],
    frame: Annotated[int, typer.Option(min=0, help="The frame to show.")] = 0,
    fish: options.Fish = None,
    layout: options.LayoutName = None,
    threshold: options.Threshold = None,
    min_area: options.MinArea = None,
    max_area: options.MaxArea = None,
    polarity: options.Polarity = None,
    force: options.Force = False,
) -> None:
    """Draw what the tracker sees in one frame: fish in green, other foreground in magenta.

    Example: zfd inspect tank.mp4 --fish 8 --frame 100 --out seen.png
    """
    import cv2

    from zfd.layouts.fitting import LayoutChoice
    from zfd.service import inspecting
    from zfd.service.frames.feed import Feed
    from zfd.service.frames.wire import CaptureJob
    from zfd.service.preparing import measured

    if out.suffix.lower() != ".png":
        raise ZfdError(f"{out}: end the name in .png")
    overrides = Overrides(
        threshold=threshold, min_area_px=min_area, max_area_px=max_area, polarity=polarity
    )
    with options.output_file(out, force) as path, Feed(CaptureJob(source, watch_s=3)) as feed:
        seen = inspecting.inspect(feed, LayoutChoice(layout, fish, overrides), frame)
        cv2.imencode(".png", seen.picture)[1].tofile(path)
    if seen.prepared.calibration:
        found = measured(seen.prepared.calibration)
        typer.echo(
            f"Fish are {found.polarity}, {found.length_px:g} px long and {found.area_px:g} px in"
            f" area, with a contrast of {found.contrast:g} grey levels.\n"
            f"The threshold is {found.threshold:g}, over noise of {found.noise:g}."
        )
    counts = f"{seen.fish_seen} of {len(seen.prepared.layout.track_arenas())} fish"
    typer.echo(f"Frame {frame}: {counts}, and {seen.ignored_blobs} other blobs. Wrote {out}")
