"""zfd layout"""

from pathlib import Path
from typing import Annotated

import typer

from zfd.cli import options, paging
from zfd.cli.scale_options import WidthCm
from zfd.core.errors import ZfdError

WATCH_S = 3.0
"""How long a camera is watched, so that its fish can be told from its tank."""

app = typer.Typer(
    help="Draw, fit and check layout files.", no_args_is_help=True, rich_markup_mode=None
)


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
    width_cm: WidthCm = None,
    force: options.Force = False,
) -> None:
    """Fit a preset to a source's picture and save it as a layout to edit.

    Example: zfd layout fit plate.mp4 --layout plate-96 --out plate.toml
    """
    from zfd.layouts.file import layout_text
    from zfd.layouts.fitting import LayoutChoice
    from zfd.service.frames.feed import Feed
    from zfd.service.frames.wire import CaptureJob
    from zfd.service.preparing import fit_layout

    with options.output_file(out, force) as path, Feed(CaptureJob(source, watch_s=WATCH_S)) as feed:
        fitted = fit_layout(LayoutChoice(layout, fish, width_cm=width_cm), feed.survey().samples)
        path.write_text(layout_text(fitted), encoding="utf-8")
    typer.echo(f"Wrote {out}, with {len(fitted.arenas)} arena(s).")


@app.command()
def edit(
    source: options.Sources,
    layout: options.LayoutName = None,
    out: Annotated[
        Path | None,
        typer.Option(help="The .toml file to save; by default --layout's, or SOURCE.toml."),
    ] = None,
    fish: options.Fish = None,
    http: paging.Http = None,
    browser: paging.Browser = True,
) -> None:
    """Draw arenas, zones and sensors on a source's picture, in the browser.

    Example: zfd layout edit tank.mp4 --layout novel-tank --out tank.toml
    """
    from zfd.capture.address import source_name
    from zfd.layouts.file import read_layout
    from zfd.layouts.fitting import LayoutChoice
    from zfd.layouts.model import Layout
    from zfd.service.frames.feed import Feed
    from zfd.service.frames.wire import CaptureJob
    from zfd.store.header import HEADER_FILE
    from zfd.web.site import Drawing, Place

    name, chosen = source_name(source[0]), LayoutChoice(layout).load()
    out = out or Path(layout if layout and isinstance(chosen, Layout) else f"{name}.toml")
    if out.suffix.lower() != ".toml" or not out.parent.is_dir():
        raise ZfdError(f"{out}: give --out a name that ends in .toml, in a folder that exists")
    if (out.parent / HEADER_FILE).exists() and out.name.startswith("layout"):
        raise ZfdError(f"{out} belongs to the recording; give another name with --out")
    if out.exists():
        read_layout(out)
        if layout and Path(layout).resolve() != out.resolve():
            raise ZfdError(f"{out} exists; leave --layout out to edit it, or choose another --out")
    claimed = paging.claim_page(http)
    with Feed(CaptureJob(source, watch_s=WATCH_S)) as feed:
        samples = feed.survey().samples
    typer.echo(f"Save writes {out}; then give `zfd record` --layout {out}")
    place = Place(name, drawing=Drawing(str(out.absolute()), layout, fish))
    paging.show_page([place], claimed, browser, samples)
