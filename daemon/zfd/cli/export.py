"""zfd export"""

import math
from pathlib import Path
from typing import Annotated, Literal

import typer

from zfd.cli import options
from zfd.core.errors import ZfdError

Format = Literal["csv", "parquet", "events", "activity", "minutes", "overlay"]
BY_SUFFIX: dict[str, Format] = {".csv": "csv", ".parquet": "parquet", ".mp4": "overlay"}


def export(
    recording: Annotated[Path, typer.Argument(help="A recording's folder.")],
    out: Annotated[Path, typer.Option(help="A .csv, .parquet or .mp4 file.")],
    format: Annotated[
        Format | None,
        typer.Option(
            help="Tracks as csv or parquet; the events, activity or minutes table; or an"
            " overlay video."
            " By default it follows the file's name."
        ),
    ] = None,
    start: Annotated[
        float | None, typer.Option(parser=options.parse_seconds, metavar="TIME", help="From: 5m.")
    ] = None,
    end: Annotated[
        float | None, typer.Option(parser=options.parse_seconds, metavar="TIME", help="Until: 1h.")
    ] = None,
    force: options.Force = False,
) -> None:
    """Write a recording's tracks as a table, or draw them over its video.

    Example: zfd export run1 --out tracks.csv
    """
    from zfd.formats.tables import write_csv, write_parquet
    from zfd.store.recording import Recording

    stored = Recording(recording)
    named = BY_SUFFIX.get(out.suffix.lower())
    format = format or named
    if format is None:
        raise ZfdError(f"{out}: end the name in {', '.join(BY_SUFFIX)}, or give --format")
    if named not in (None, format) and (named == "overlay" or format in BY_SUFFIX.values()):
        raise ZfdError(f"{out}: that is no name for --format {format}")
    span = start or 0.0, math.inf if end is None else end
    if span[0] >= span[1]:
        raise ZfdError("--start must come before --end")
    if out.exists() and any(Path(s).exists() and out.samefile(s) for s in stored.header.source):
        raise ZfdError(f"{out} is the recording's source; choose another name")
    with options.output_file(out, force) as path:
        if format == "overlay":
            from zfd.formats.overlay import write_overlay

            if not write_overlay(stored, path, *span):
                typer.echo("The footage is not at hand (see --save-video), so the scene stands in.")
        else:
            tables = {
                "events": stored.event_tables,
                "activity": stored.activity_tables,
                "minutes": stored.minute_tables,
            }
            write = write_parquet if "parquet" in (format, named) else write_csv
            write(tables.get(format, stored.track_tables)(*span), path)
    typer.echo(f"Wrote {out}")
