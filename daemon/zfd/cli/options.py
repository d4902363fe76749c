"""Options that several commands take, and their checks."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer

from zfd.core.errors import ZfdError
from zfd.core.words import read_seconds
from zfd.layouts.model import MAX_FISH

MAX_FPS = 100_000


def parse_seconds(text: str) -> float:
    """Read a time such as 90, 90s, 1.5m, 1h30m or 1:30:00."""
    try:
        return read_seconds(text)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


def parse_duration(text: str) -> float:
    """Read a time that is longer than 0."""
    if (seconds := parse_seconds(text)) <= 0:
        raise typer.BadParameter("it must be longer than 0")
    return seconds


def _parse_positive(text: str, most: float = 1e9) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 < value <= most:
        raise typer.BadParameter(f"{text!r} is not a number above 0 and up to {most:g}")
    return value


def number_option(
    help: str,
    most: float = 1e9,
) -> object:
    """Return an option that takes a positive number."""
    return typer.Option(help=help, parser=lambda t: _parse_positive(t, most), metavar="N")


Sources = Annotated[
    list[str],
    typer.Argument(
        help="A video, its parts, a folder of images, a camera (0, /dev/video0) or a stream URL.",
        show_default=False,
    ),
]
Fish = Annotated[
    int | None,
    typer.Option(min=1, max=MAX_FISH, help="Fish in each arena. Estimated if left out."),
]
LayoutName = Annotated[
    str | None,
    typer.Option("--layout", metavar="NAME|FILE", help="A layout file, or a preset: plate-96."),
]
Fps = Annotated[
    float | None, number_option("Frames a second, in place of the timestamps.", MAX_FPS)
]
Duration = Annotated[
    float | None,
    typer.Option(parser=parse_duration, metavar="TIME", help="Stop after this long: 90s, 5m, 2h."),
]
Threshold = Annotated[float | None, number_option("Override: grey levels that mark a fish.", 254)]
MinArea = Annotated[float | None, number_option("Override: smallest blob, in pixels.")]
MaxArea = Annotated[float | None, number_option("Override: largest blob, in pixels.")]
Polarity = Annotated[
    Literal["dark", "light"] | None, typer.Option(help="Override: how fish look on their ground.")
]
ReportFolder = Annotated[Path, typer.Option("--out", help="A new folder for the results.")]
Force = Annotated[bool, typer.Option("--force", help="Replace the output file if it exists.")]


@contextmanager
def output_file(path: Path, force: bool) -> Iterator[Path]:
    """Give a name to write to, which takes the place of `path` only on success."""
    from zfd.core.files import whole_file
    from zfd.store.header import HEADER_FILE, OWN_FILES

    if path.is_dir():
        raise ZfdError(f"{path} is a folder; --out takes a file's name")
    if (path.parent / HEADER_FILE).exists() and path.name in OWN_FILES:
        raise ZfdError(f"{path} belongs to the recording; choose another name")
    if path.exists() and not force:
        raise ZfdError(f"{path} exists; choose another name or add --force")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with whole_file(path) as partial:
            partial.touch()
            yield partial
    except OSError as error:
        raise ZfdError(f"cannot write {path}: {error.strerror or error}") from None


@contextmanager
def output_folder(path: Path) -> Iterator[Path]:
    """Claim a new or empty folder before any long work, and remove it if nothing came of that."""
    made = not path.exists()
    if not made and (not path.is_dir() or any(path.iterdir())):
        raise ZfdError(f"{path} is not empty; give a new folder with --out")
    path.mkdir(parents=True, exist_ok=True)
    try:
        yield path
    finally:
        if made and not any(path.iterdir()):
            path.rmdir()


def parse_size(text: str) -> tuple[int, int]:
    """Read a size such as 320x180."""
    if match := re.fullmatch(r"\s*([0-9]{1,6})\s*[xX×]\s*([0-9]{1,6})\s*", text):
        return int(match[1]), int(match[2])
    raise ZfdError(f"{text!r} is no size; write it as 320x180")
