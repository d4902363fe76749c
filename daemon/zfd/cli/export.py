"""zfd export"""

import importlib
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from zfd.cli import options
from zfd.core.errors import ZfdError

if TYPE_CHECKING:
    from zfd.formats.tracked import Tracked
    from zfd.store.recording import Recording

Format = Literal[
    "csv", "parquet", "events", "activity", "minutes", "overlay", "farm", "deeplabcut", "movement",
    "nwb",
]  # fmt: skip
TABLES = ".csv", ".parquet"
SUFFIXES: dict[Format, tuple[str, ...]] = {
    "csv": (".csv",),
    "parquet": (".parquet",),
    **dict.fromkeys(("events", "activity", "minutes"), TABLES),
    "overlay": (".mp4",),
    "farm": (".json", ".zip"),
    "deeplabcut": (".csv",),
    "movement": (".nc",),
    "nwb": (".nwb",),
}
"""A file's name chooses the first format that has its ending."""
OTHER_TOOLS = "farm", "deeplabcut", "movement", "nwb"

Start = Annotated[
    float | None, typer.Option(parser=options.parse_seconds, metavar="TIME", help="From: 5m.")
]
End = Annotated[
    float | None, typer.Option(parser=options.parse_seconds, metavar="TIME", help="Until: 1h.")
]


def export(
    recording: Annotated[Path, typer.Argument(help="A recording's folder.")],
    out: Annotated[
        Path, typer.Option(help="A .csv, .parquet, .mp4, .json or .zip (FARM), .nc or .nwb file.")
    ],
    format: Annotated[
        Format | None,
        typer.Option(
            metavar="NAME",
            help="Tracks as csv or parquet; the events, activity or minutes table; an overlay"
            " video; or a file for farm, deeplabcut, movement or nwb. By default it follows the"
            " file's name.",
        ),
    ] = None,
    start: Start = None,
    end: End = None,
    fish: Annotated[
        str | None, typer.Option(help="For other tools' files: only this name or track number.")
    ] = None,
    fps: Annotated[
        float | None, options.number_option("For NWB and the like: times a recording of images.")
    ] = None,
    force: options.Force = False,
) -> None:
    """Write a recording's tracks as a table or for another tool, or draw them over its video.

    Example: zfd export run1 --out tracks.csv
    """
    from zfd.store.recording import Recording

    stored = Recording(recording)
    format, span_s = _chosen_format(out, format), span(start, end)
    if fish is not None and format not in OTHER_TOOLS:
        raise ZfdError(f"--fish is for the formats {', '.join(OTHER_TOOLS)}")
    if fps and (stored.header.timed or format not in (*OTHER_TOOLS, "overlay")):
        raise ZfdError("--fps is for a recording with no times, as an overlay or for another tool")
    with output_of(stored, out, force) as path:
        if format == "overlay":
            draw(_setups(stored, fps), path, span_s)
        elif format in OTHER_TOOLS:
            _write_for(format, _setups(stored, fps), path, out.suffix.lower(), span_s, fish)
        else:
            from zfd.formats.tables.writing import write_csv, write_parquet

            tables = {
                "events": stored.event_tables,
                "activity": stored.activity_tables,
                "minutes": stored.minute_tables,
            }
            parquet = format == "parquet" or out.suffix.lower() == ".parquet"
            write = write_parquet if parquet else write_csv
            write(tables.get(format, stored.track_tables)(*span_s), path)
    typer.echo(f"Wrote {out}")


def span(start: float | None, end: float | None) -> tuple[float, float]:
    """Return the times that --start and --end choose."""
    span_s = start or 0.0, math.inf if end is None else end
    if span_s[0] >= span_s[1]:
        raise ZfdError("--start must come before --end")
    return span_s


@contextmanager
def output_of(recording: "Recording | None", out: Path, force: bool) -> Iterator[Path]:
    """Give a name to write to, unless the file would replace a recording's footage."""
    sources = map(Path, recording.header.source if recording else ())
    if out.exists() and any(source.exists() and out.samefile(source) for source in sources):
        raise ZfdError(f"{out} is the recording's source; choose another name")
    with options.output_file(out, force) as path:
        yield path


def draw(
    setups: list["Tracked"], path: Path, span_s: tuple[float, float], speed: float = 1.0
) -> None:
    """Write the overlay, and say if a recording's footage is not in it."""
    from zfd.formats.overlay import write_overlay

    if not write_overlay(setups, path, *span_s, speed) and setups[0].recording:
        typer.echo("The footage is not at hand (see --save-video), so the scene stands in.")


def _chosen_format(out: Path, given: Format | None) -> Format:
    fitting = [name for name, suffixes in SUFFIXES.items() if out.suffix.lower() in suffixes]
    if given is None and not fitting:
        known = dict.fromkeys(suffix for suffixes in SUFFIXES.values() for suffix in suffixes)
        raise ZfdError(f"{out}: end the name in {', '.join(known)}, or give --format")
    if given and given not in fitting and (fitting or out.suffix.lower() == ".h5"):
        raise ZfdError(f"{out}: for --format {given}, end it in {' or '.join(SUFFIXES[given])}")
    return given or fitting[0]


def _setups(recording: "Recording", fps: float | None) -> list["Tracked"]:
    from zfd.formats.inputs import tracked_setups

    return list(tracked_setups(recording, recording.folder.resolve().name, fps=fps))


def _write_for(
    tool: str,
    setups: list["Tracked"],
    path: Path,
    suffix: str,
    span_s: tuple[float, float],
    fish: str | None,
) -> None:
    from zfd.formats.exporting import gather_paths

    within = [t for t in setups if t.first_s < span_s[1] and t.last_s >= span_s[0]] or setups[:1]
    if len(within) > 1:
        change = f"{within[0].last_s:.3f} s and {within[1].first_s:.3f} s"
        raise ZfdError(f"the layout changes between {change}; choose a side with --start or --end")
    paths = gather_paths(within[0], *span_s, fish)
    module = importlib.import_module(f"zfd.formats.tools.{tool}")
    (module.write_zip if suffix == ".zip" else module.write)(paths, path)
    if tool in ("farm", "deeplabcut") and (fps := paths.fps()):
        typer.echo(f"Such a file has no clock. Its frame rate is {fps:.6g} frames/s.")
