"""A span of a recording as a file, made by the command that a user would run for it."""

import shutil
import subprocess
import tempfile
import threading
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, HTTPException
from fastapi.responses import StreamingResponse

from zfd.core.errors import ZfdError
from zfd.service.children import start_child, stop_child
from zfd.web.spans import Span
from zfd.web.tanks import NamedTank

router = APIRouter(prefix="/tanks/{tank}", tags=["history"])

Product = Literal["tracks", "events", "minutes", "summary", "report"]
DAY_S = 86_400
RECIPES: dict[Product, tuple[tuple[str, ...], str, str, float]] = {
    "tracks": (("export",), "tracks.csv", "tracks.csv", 1.05),
    "events": (("export", "--format", "events"), "events.csv", "events.csv", 32),
    "minutes": (("export", "--format", "minutes"), "minutes.csv", "minutes.csv", 4000),
    "summary": (("analyze",), "results", "results/summary.csv", 32),
    "report": (("analyze",), "results", "results/report.html", 32),
}
"""The command, its --out, the file to send, and the most days."""
PATIENCE_S = 1800.0
CHUNK_BYTES = 1 << 20

_turn = threading.Lock()


@router.get("/download/{product}", response_class=StreamingResponse)
def download(tank: NamedTank, product: Product, span: Span) -> StreamingResponse:
    """A table as CSV, or the report as HTML. One is made at a time."""
    recording, (command, out, made, most_days) = tank.recording(), RECIPES[product]
    times_s = [time_s for each in recording.spans_s().values() for time_s in each] or [0.0]
    start_s, end_s = span
    if min(end_s, max(times_s)) - max(start_s, min(times_s)) > most_days * DAY_S:
        raise ZfdError(
            f"the page makes this for up to {most_days:.0f} day(s); for more, run zfd {command[0]}"
        )
    options = ["--start", f"{start_s:f}"] * (start_s > min(times_s))
    options += ["--end", f"{end_s:f}"] * (end_s <= max(times_s))
    if not _turn.acquire(timeout=1):
        raise HTTPException(429, "another download is being made; try again when it is done")
    folder = Path(tempfile.mkdtemp(prefix="zfd-download-"))
    try:
        _run(*command, str(recording.folder.absolute()), "--out", str(folder / out), *options)
        file, size = (folder / made).open("rb"), (folder / made).stat().st_size
    finally:
        shutil.rmtree(folder, ignore_errors=True)  # the open file lasts until it has been sent
        _turn.release()
    headers = {
        "Content-Disposition": f'attachment; filename="{Path(made).name}"',
        "Content-Length": str(size),
    }
    kind = "text/html" if product == "report" else "text/csv"
    return StreamingResponse(iter(lambda: file.read(CHUNK_BYTES), b""), 200, headers, kind)


def _run(*arguments: str) -> None:
    with tempfile.TemporaryFile() as said:
        child = start_child("zfd.cli.child", False, *arguments, stdout=said, stderr=said)
        try:
            status = child.wait(PATIENCE_S)
        except subprocess.TimeoutExpired:
            raise ZfdError("that took too long; choose a shorter time") from None
        finally:
            stop_child(child)
        if status:
            said.seek(0)
            lines = said.read().decode(errors="replace").splitlines() or ["it was killed"]
            raise ZfdError(lines[-1].removeprefix("zfd: "))
