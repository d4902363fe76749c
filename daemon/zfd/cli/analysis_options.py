"""The options of `zfd analyze`, which `zfd batch` shares."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from zfd.cli.options import number_option, parse_duration, parse_seconds
from zfd.core.errors import ZfdError
from zfd.layouts.model import Assay


def _parse_moment(text: str) -> float:
    return -parse_seconds(text[1:]) if text.startswith("-") else parse_seconds(text)


def read_span(text: str) -> tuple[float, float]:
    """Read a span such as 5h-15h."""
    start, _, end = text.replace("–", "-").partition("-")
    if not end or (span_s := (parse_seconds(start), parse_seconds(end)))[0] >= span_s[1]:
        raise ZfdError(f"--dark {text}: write a span from the first frame, such as 5h-15h")
    return span_s


def _time(help: str, parser: Callable[[str], float] = parse_duration) -> object:
    return typer.Option(help=help, parser=parser, metavar="TIME")


AssayName = Annotated[
    Assay | None,
    typer.Option(metavar="NAME", help="Endpoints, if not the layout's: sleep, shoaling."),
]
Bin = Annotated[float | None, _time("The length of a time bin; 1m by default.")]
Groups = Annotated[
    Path | None, typer.Option(help="A list or plate map, CSV or xlsx: adds statistics.")
]
Raw = Annotated[bool, typer.Option("--raw", help="Turn the jitter filter and the exit margin off.")]
PxPerCm = Annotated[float | None, number_option("The scale.")]
Start = Annotated[float | None, _time("Analyse from: 5m, or -1m with --from-light.", _parse_moment)]
End = Annotated[float | None, _time("Analyse until: 1h.", _parse_moment)]
FromLight = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Count time from the Nth change of light.")
]
Dark = Annotated[
    list[str] | None,
    typer.Option(
        metavar="SPAN", help="A dark phase that the camera cannot see: 5h-15h. Repeatable."
    ),
]
Cycle = Annotated[float | None, _time("Repeat the --dark spans this often: 24h.")]
BodyLength = Annotated[float | None, number_option("A fish's length, in cm or else pixels.")]
MinMove = Annotated[float | None, number_option("The jitter filter's distance.")]
StartSpeed = Annotated[float | None, number_option("Moving starts above this speed.")]
StopSpeed = Annotated[float | None, number_option("Moving stops below this speed.")]
FreezeSpeed = Annotated[float | None, number_option("Freezing is below this speed; 0.5 cm/s.")]
FreezeTime = Annotated[float | None, _time("Freezing lasts at least this long; 2s.")]
DartSpeed = Annotated[float | None, number_option("Darting is above this speed; 10 cm/s.")]
SleepTime = Annotated[float | None, _time("Sleep is this long without movement; 60s.")]
TurnAngle = Annotated[float | None, number_option("A sharp turn's degrees; 90.", 180)]
TurnTime = Annotated[float | None, _time("A sharp turn's time; 0.25s.")]
ResponseTime = Annotated[float | None, _time("Compared on each side of a change of light; 30s.")]
