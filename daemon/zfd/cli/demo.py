"""zfd demo"""

import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from zfd.cli import options
from zfd.cli.export import export
from zfd.cli.record import record
from zfd.sim.spec import parse_spec

DEMO_S = 10.0


def demo(
    out: Annotated[
        Path | None, typer.Option(help="A new folder; by default a temporary one.")
    ] = None,
    duration: options.Duration = None,
    publish: Annotated[
        str | None, typer.Option(metavar="ENDPOINT", help="For `zfd watch`.")
    ] = None,
) -> None:
    """Track a simulated tank live, and draw the result over its video.

    Example: zfd demo --out demo
    """
    from zfd.layouts.file import layout_text
    from zfd.sim.scenery import tank_layout

    camera = "sim:fish=6,duration_s=1e8,troubles=bubbles"
    out = out or Path(tempfile.mkdtemp(prefix="zfd-demo-"))
    typer.echo("A simulated camera films six fish in a tank with a top and a bottom zone.\n")
    with tempfile.TemporaryDirectory() as folder:
        layout = Path(folder) / "layout.toml"
        layout.write_text(layout_text(tank_layout(parse_spec(camera))), encoding="utf-8")
        record(
            [camera], None, str(layout), out, duration or DEMO_S, publish=publish, save_video=True
        )
    export(out, out / "tracks.csv")
    export(out, out / "overlay.mp4")
    if sys.stdin.isatty() and sys.stdout.isatty() and typer.confirm("Play the overlay?"):
        typer.launch(str(out / "overlay.mp4"))
