"""Routes for the layout editor."""

import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Body, HTTPException, Query

from zfd.core.errors import ZfdError
from zfd.layouts.file import read_layout
from zfd.layouts.fitting import PRESETS, LayoutChoice
from zfd.layouts.model import Layout
from zfd.layouts.plates import plate_preset
from zfd.layouts.presets.catalogue import assay_preset
from zfd.web.drafts import (
    Draft,
    checked,
    content_of,
    current_draft,
    fitted_draft,
    revision_of,
    save_layout,
    saved_layouts,
    size_of,
)
from zfd.web.previews import WIDTHS_PX, jpeg_url, png_url
from zfd.web.site import Drawing
from zfd.web.tanks import AllTanks, NamedTank, Tank

router = APIRouter(prefix="/tanks/{tank}/layout", tags=["layout"])

Content = Annotated[dict[str, Any], Body(embed=True, description="A layout file's content.")]

_detecting = threading.Lock()


@dataclass
class Desk:
    """All that an editor starts with. `fish`, if given, overrides the layout's numbers.

    The file `is_followed` if a running tank takes it up.
    """

    draft: Draft
    revision: str
    file: str
    picture: str
    size_px: tuple[int, int]
    fish: int | None
    presets: list[str]
    saved: list[str]
    shared_with: list[str]
    is_followed: bool


@dataclass
class Detected:
    """A frame, a PNG of its foreground to lay over it, and what the tracker measured."""

    picture: str
    overlay: str
    fish: int
    places_px: list[tuple[float, float]]
    ignored_blobs: int
    measured: dict[str, Any] | None


@router.get("")
def desk(tank: NamedTank, tanks: AllTanks) -> Desk:
    """The tank's layout, a picture to draw on, and other layouts to start from."""
    drawing, picture = _drawing(tank), tank.picture()
    file, revision = Path(drawing.file), revision_of(Path(drawing.file))
    sharers = [
        t.place.name for t in tanks.values() if t is not tank and _drawing(t).file == str(file)
    ]
    try:
        draft = current_draft(tank, drawing, size_of(picture))
    except ZfdError as error:
        draft = Draft(content_of(Layout()), f"{error}. This is a fresh layout in its place.")
    presets = [name for name in PRESETS if name != "plate-RxC"]
    return Desk(
        draft, revision, str(file), jpeg_url(picture, WIDTHS_PX[-1]), size_of(picture),
        drawing.fish, presets, sorted(saved_layouts(tanks)), sharers, tank.served,
    )  # fmt: skip


@router.get("/start")
def start(tank: NamedTank, tanks: AllTanks, name: Annotated[str, Query(max_length=300)]) -> Draft:
    """A preset fitted to the tank's picture, or one of the saved layouts."""
    drawing = _drawing(tank)
    if plate_preset(name) or assay_preset(name):
        return fitted_draft(LayoutChoice(name, drawing.fish), tank)
    if name not in (saved := saved_layouts(tanks)):
        raise HTTPException(404, f"there is no preset or saved layout named {name}")
    return Draft(content_of(read_layout(saved[name])))


@router.post("/check", status_code=204)
def check(tank: NamedTank, layout: Content) -> None:
    """Refuse a layout that could not be saved, with the key and the reason."""
    checked(layout, _drawing(tank), size_of(tank.picture()))


@router.post("/detect")
def detect(tank: NamedTank, layout: Content) -> Detected:
    """What the tracker would find with this layout and its overrides."""
    from zfd.service.inspecting import detect_once
    from zfd.service.preparing import measured

    with _detecting:
        samples = tank.samples()
        seen = detect_once(checked(layout, _drawing(tank), size_of(samples[0]))[1], samples)
    found = seen.prepared.calibration
    return Detected(
        jpeg_url(seen.pixels, WIDTHS_PX[-1]), png_url(seen.foreground),
        len(seen.prepared.layout.track_arenas()), seen.places_px, seen.ignored_blobs,
        msgspec.to_builtins(measured(found)) if found else None,
    )  # fmt: skip


@router.put("")
def save(
    tank: NamedTank, layout: Content, revision: Annotated[str, Body(embed=True)]
) -> dict[str, str]:
    """Write the layout's file, unless it has changed since `revision`. Returns the new revision."""
    drawing = _drawing(tank)
    wanted, _ = checked(layout, drawing, size_of(tank.picture()))
    return {"revision": save_layout(Path(drawing.file).resolve(), wanted, revision)}


def _drawing(tank: Tank) -> Drawing:
    if tank.place.drawing is None:
        raise HTTPException(404, "a recording keeps the layout that it was made with")
    return tank.place.drawing
