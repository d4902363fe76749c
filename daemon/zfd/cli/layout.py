"""zfd layout"""

from pathlib import Path
from typing import Annotated

import typer

from zfd.cli import options

app = typer.Typer(help="Check and make layout files.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def check(file: Annotated[Path, typer.Argument(help="A layout file.")]) -> None:
    """Say what a layout holds, or what is wrong with it.

    Example: zfd layout check maze.toml
    """
    from zfd.layouts.file import read_layout

    for arena in read_layout(file).arenas:
        zones = ", ".join(zone.name for zone in arena.zones) or "none"
        sensors = ", ".join(sensor.name for sensor in arena.sensors) or "none"
        fish = "fish not given" if arena.fish is None else f"{arena.fish} fish"
        typer.echo(f"{arena.name}: {fish}; zones: {zones}; sensors: {sensors}")


@app.command()
def fit(
    source: options.Sources,
    out: Annotated[Path, typer.Option(help="A .toml file.")],
    layout: options.LayoutName = None,
    fish: options.Fish = None,
    force: options.Force = False,
) -> None:
    """Fit a preset to a source's picture and save it as a layout to edit.

    Example: zfd layout fit plate.mp4 --layout plate-96 --out plate.toml
    """
    from zfd.layouts.file import layout_text
    from zfd.layouts.fitting import LayoutChoice
    from zfd.service.feed import Feed
    from zfd.service.preparing import first_shown
    from zfd.service.wire import CaptureJob

    with options.output_file(out, force) as path, Feed(CaptureJob(source)) as feed:
        fitted = LayoutChoice(layout, fish).fit(first_shown(feed.survey().samples))
        path.write_text(layout_text(fitted), encoding="utf-8")
    typer.echo(f"Wrote {out}, with {len(fitted.arenas)} arena(s).")
