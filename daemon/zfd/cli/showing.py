"""What `record` and `summary` print. Users' names are printed as plain text."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.table import Table

if TYPE_CHECKING:
    from zfd.analysis.quality import ArenaQuality
    from zfd.analysis.summary import Summary
    from zfd.bus.messages import Status
    from zfd.layouts.accounting import TrackTotal
    from zfd.service.recorder import Recorder
    from zfd.service.reporting import Progress

MOST_ROWS = 24
MOST_COLUMNS = 8
PATIENCE_S = 4.0

console = Console(markup=False, highlight=False, emoji=False)


def say(text: str, style: str | None = None) -> None:
    """Print a line without breaking it, so that a path in it can be copied."""
    console.print(text, style=style, soft_wrap=True)


@contextmanager
def patience() -> Iterator[None]:
    """Explain a slow start, if it is one."""
    text = "Getting ready. The first run after installing compiles the tracker, in under a minute."
    timer = threading.Timer(PATIENCE_S, say, [text, "dim"])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def show_start(recorder: "Recorder", out: Path) -> None:
    """Say what is about to be tracked."""
    layout, info = recorder.layout, recorder.info
    fish, arenas = len(layout.track_arenas()), len(layout.arenas)
    size = "{}×{}".format(*layout.size_px or ())
    say(
        f"Recording {info.name} ({size}) to {out}: {fish} fish"
        + f" in {arenas} arenas" * (arenas > 1)
    )
    if recorder.estimated:
        say(f"The number of fish, {fish}, is estimated; give --fish if it is wrong.", "yellow")
    if not info.timed:
        say("These frames have no times; give --fps to get seconds.", "yellow")


@contextmanager
def progress_bar(
    frames: int | None, duration_s: float | None
) -> Iterator[Callable[["Progress"], None]]:
    """Yield a function that shows progress on a terminal. It draws between frames, in no thread."""
    if not sys.stdout.isatty():
        yield lambda progress: None
        return
    from rich import progress as bars

    total = duration_s or frames
    clock = bars.TimeRemainingColumn() if total else bars.TimeElapsedColumn()
    columns = bars.BarColumn(), bars.TaskProgressColumn(), clock, "{task.description}"
    with bars.Progress(*columns, console=console, auto_refresh=False, transient=True) as bar:
        task = bar.add_task("", total=total)

        def show(now: "Progress") -> None:
            text = f"{'left' if total else 'so far'}  {now.frames} frames  {now.fps:.0f} frames/s"
            text += f"  {now.fish_seen}/{now.fish} fish"
            text += f"  {now.dropped} dropped" * (now.dropped > 0)
            text += f"  {now.state}" * (now.state != "tracking")
            if now.state == "learning":
                text = "  learning and naming the fish, for about half a minute"
            done = now.time_s if duration_s else now.frames + now.dropped
            bar.update(task, completed=done, description=text, refresh=True)

        yield show


def show_summary(summary: "Summary", folder: Path) -> None:
    """Print a recording's quality and totals."""
    lasting = "" if summary.duration_s is None else f" over {summary.duration_s:.1f} s"
    fish, found = (sum(getattr(a, key) for a in summary.arenas) for key in ("fish", "fish_found"))
    share = sum(arena.found_share * arena.fish for arena in summary.arenas) / max(fish, 1)
    say(f"{summary.frames} frames{lasting}, {summary.dropped_frames} dropped.", "bold")
    estimated = " (estimated)" * summary.fish_estimated
    say(f"Found {found} of {fish} fish{estimated}, tracked in {share:.1%} of frames.", "bold")
    rows = [_arena_row(arena) for arena in summary.arenas]
    _table(["arena", "fish", "found", "merged", "disturbed"], rows, folder)
    _totals([track for track in summary.tracks if track.zones or track.sensors], folder)
    if summary.named_shares:
        shares = (f"{name} {share:.1%}" for name, share in summary.named_shares.items())
        say(f"Named, as a share of frames: {', '.join(shares)}")
    problems: dict[str, list[str]] = {}
    for arena in summary.arenas:
        for problem in arena.problems:
            problems.setdefault(problem, []).append(arena.arena)
    for problem, arenas in problems.items():
        say(f"{', '.join(arenas)}: {problem}", "yellow")
    for note in summary.notes:
        say(f"Note: {note}", "yellow")
    say(f"The recording is in {folder}. For a table: zfd export {folder} --out tracks.csv")


def show_statuses(tanks: dict[str, "Status"]) -> None:
    """Print a service's tanks."""
    table = Table(
        "tank",
        "state",
        "fish",
        "frames/s",
        "dropped",
        "restarts",
        "trouble",
        box=None,
        header_style="underline",
    )
    for name, tank in tanks.items():
        fish = f"{tank.fish_seen}/{tank.fish}" if tank.fish else ""
        trouble = "; ".join(filter(None, [tank.cause, *tank.alerts]))
        counts = f"{tank.fps:g}", str(tank.dropped), str(tank.restarts)
        table.add_row(name, tank.state, fish, *counts, trouble, style="yellow" if trouble else None)
    console.print(table)


def _arena_row(arena: "ArenaQuality") -> list[str]:
    shares = f"{arena.found_share:.1%}", f"{arena.merged_share:.1%}"
    return [arena.arena, f"{arena.fish_found}/{arena.fish}", *shares, _seconds(arena.disturbed_s)]


def _totals(tracks: list["TrackTotal"], folder: Path) -> None:
    cells = [
        {
            **{
                name: f"{_seconds(zone.time_s) or format(zone.share, '.1%')} ({zone.entries}×)"
                for name, zone in track.zones.items()
            },
            "missing ": _seconds(track.missing_s),
            **{f"{name} ↔": str(sum(s.crossings.values())) for name, s in track.sensors.items()},
        }
        for track in tracks
    ]
    names = list(dict.fromkeys(name for row in cells for name in row))
    for start in range(0, len(names), MOST_COLUMNS):
        shown = names[start : start + MOST_COLUMNS]
        rows = [
            [str(track.track), *(row.get(name, "") for name in shown)]
            for track, row in zip(tracks, cells, strict=True)
        ]
        _table(["track", *shown], rows, folder)


def _table(columns: list[str], rows: list[list[str]], folder: Path) -> None:
    table = Table(box=None, header_style="underline")
    for column in columns:
        table.add_column(column, justify="right", overflow="fold")
    for row in rows[:MOST_ROWS]:
        table.add_row(*row)
    console.print(table)
    if len(rows) > MOST_ROWS:
        say(f"… and {len(rows) - MOST_ROWS} more: zfd summary {folder} --json", "dim")


def _seconds(value: float | None) -> str:
    return "" if value is None else f"{value:.1f} s"
