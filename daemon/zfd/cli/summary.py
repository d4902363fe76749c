"""zfd summary"""

from pathlib import Path
from typing import Annotated

import msgspec
import typer


def summary(
    recording: Annotated[Path, typer.Argument(help="A recording's folder.")],
    layout: Annotated[
        Path | None, typer.Option(help="Count in this layout's zones instead.")
    ] = None,
    raw: Annotated[bool, typer.Option("--raw", help="Turn the zones' exit margin off.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Print all figures as JSON.")] = False,
) -> None:
    """Work out a recording's quality, zone times and crossings from its stored positions.

    Example: zfd summary run1 --layout other-zones.toml
    """
    from zfd.analysis.summary import summarise_recording
    from zfd.cli.showing import show_summary
    from zfd.layouts.fitting import refit
    from zfd.store.recording import Recording

    stored = Recording(recording)
    zones = refit(layout, stored.layouts[-1]) if layout else None
    result = summarise_recording(stored, zones, raw)
    if json:
        typer.echo(msgspec.json.format(msgspec.json.encode(result)))
    else:
        show_summary(result, recording)
