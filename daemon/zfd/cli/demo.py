"""zfd demo"""

import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

import typer

from zfd.cli import options, paging
from zfd.cli.analyze import analyze
from zfd.cli.export import export
from zfd.cli.record import record
from zfd.core.errors import ZfdError
from zfd.sim.spec import parse_spec

CAMERA = "sim:fish=6,duration_s=1e8,troubles=bubbles"
TRACKING_S, NAMING_S = 30.0, 120.0
"""How long the demo films: without names, and with time to learn them and then show them."""
LEARNING_S = 30.0
EFFORT = 0.4
"""Simulated fish are quickly learnt."""
OVERLAY_S = 10.0


def demo(
    out: Annotated[
        Path | None, typer.Option(help="A new folder; by default a temporary one.")
    ] = None,
    duration: options.Duration = None,
    publish: Annotated[
        str | None, typer.Option(metavar="ENDPOINT", help="For `zfd watch`.")
    ] = None,
    http: paging.Http = None,
    browser: paging.Browser = True,
) -> None:
    """Track and name the fish of a simulated tank, live in the browser, and write a report.

    Example: zfd demo --out demo
    """
    from zfd.layouts.file import layout_text
    from zfd.service.children import start_child, stop_child
    from zfd.sim.scenery import tank_layout
    from zfd.store.recording import Recording
    from zfd.web.site import Drawing, Place, Site

    naming = _can_train() and (duration or NAMING_S) >= LEARNING_S
    duration = duration or (NAMING_S if naming else TRACKING_S)
    out = out or Path(tempfile.mkdtemp(prefix="zfd-demo-"))
    typer.echo("A simulated camera films six fish in a tank with a top and a bottom zone.")
    if naming:
        typer.echo("Their names appear once zfd has learnt their looks.")
    with ExitStack() as stack:
        layout = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "layout.toml"
        layout.write_text(layout_text(tank_layout(parse_spec(CAMERA))), encoding="utf-8")
        listener, access = paging.claim_page(http)
        drawing = Drawing(str(out.absolute() / "drawn.toml"))
        site = Site((Place("simulated tank", str(out.absolute()), drawing),), access)
        lent = stack.enter_context(listener).fileno()
        stack.callback(stop_child, start_child("zfd.web.server", site, str(lent), pass_fds=[lent]))
        paging.announce(listener, access, browser)
        typer.echo()
        record(
            [CAMERA], layout=str(layout), out=out, duration=duration, publish=publish,
            identify=naming, effort=EFFORT if naming else None, save_video=True,
        )  # fmt: skip
        last_s = max((last for _, last in Recording(out).spans_s().values()), default=0.0)
        export(out, out / "tracks.csv")
        export(out, out / "overlay.mp4", start=max(last_s - OVERLAY_S, 0))
        analyze([out], out / "results")
        if paging.is_attended():
            with suppress(KeyboardInterrupt, EOFError):
                input("\nThe page can now play the recording back. Press Enter to end. ")
        typer.echo(f"To see it again: zfd view {out}")


def _can_train() -> bool:
    from zfd.identity.model import require_training

    try:
        require_training()
    except ZfdError as error:
        typer.echo(f"The fish get no names, since {error}")
        return False
    return True
