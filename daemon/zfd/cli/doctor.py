"""zfd doctor"""

from pathlib import Path
from typing import Annotated

import typer

from zfd.core.errors import ZfdError

STYLES = {"ok": None, "note": None, "warning": "yellow", "problem": "red"}


def doctor(
    source: Annotated[
        list[str] | None,
        typer.Argument(help="Cameras, streams or videos to try; by default the USB cameras."),
    ] = None,
    out: Annotated[Path, typer.Option(help="The folder that you mean to record in.")] = Path(),
) -> None:
    """Check the installation, cameras and disk, and say what to do about any problem.

    Example: zfd doctor rtsp://camera/stream --out /data/fish
    """
    from zfd.cli.showing import patience, say
    from zfd.service.checkup import check_up

    problems = []
    with patience():
        for topic, grade, text, advice in check_up(source or [], out):
            say(f"{grade:8} {topic:15} {text}", STYLES[grade])
            if advice:
                say(f"{'':24} {advice}")
            problems += [text] * (grade == "problem")
    if problems:
        raise ZfdError("; ".join(problems))
