"""The layouts that an editor starts from, checks and saves."""

import hashlib
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from fastapi import HTTPException

from zfd.core.arrays import Grey
from zfd.core.errors import ZfdError
from zfd.core.files import whole_file
from zfd.core.toml import parse_table, read_text, typed
from zfd.layouts.checks import check_placement, check_shapes
from zfd.layouts.file import parse_layout, read_layout
from zfd.layouts.fitting import LayoutChoice
from zfd.layouts.model import Arena, Layout
from zfd.layouts.plates import Plate
from zfd.web.rewriting import rewrite
from zfd.web.site import Drawing
from zfd.web.tanks import Tank

MOST_SAVED = 300

_saving = threading.Lock()


@dataclass
class Draft:
    """A layout file's content. `note` says what the user should know of it."""

    layout: dict[str, Any]
    note: str | None = None


def size_of(picture: Grey) -> tuple[int, int]:
    """Return the width and the height."""
    return picture.shape[1], len(picture)


def content_of(layout: Layout) -> dict[str, Any]:
    """Return a layout as the tables of its file."""
    return _tidied(msgspec.to_builtins(layout))


def _tidied(value: Any) -> Any:
    """Put each table's name first, and leave empty tables out."""
    if isinstance(value, dict):
        keys = sorted(value, key=lambda key: key != "name")
        return {key: _tidied(value[key]) for key in keys if value[key] != {}}
    return [_tidied(item) for item in value] if isinstance(value, list | tuple) else value


def revision_of(file: Path) -> str:
    """Return what stands for a file's content; '' if there is no file."""
    return hashlib.sha256(file.read_bytes()).hexdigest()[:16] if file.is_file() else ""


def saved_layouts(tanks: dict[str, Tank]) -> dict[str, Path]:
    """Return the layouts that lie in the same folders as the tanks' own."""
    folders = dict.fromkeys(
        Path(t.place.drawing.file).parent for t in tanks.values() if t.place.drawing
    )
    files = [file for folder in folders for file in sorted(folder.glob("*.toml"))]
    saved: dict[str, Path] = {}
    for file in files[:MOST_SAVED]:
        with suppress(ZfdError):
            if file.is_file() and not file.is_symlink() and _is_layout(file):
                saved[f"{file.parent.name}/" * (file.name in saved) + file.name] = file
    return saved


def _is_layout(file: Path) -> bool:
    return "arena" in parse_table(read_text(file))


def current_draft(tank: Tank, drawing: Drawing, size_px: tuple[int, int]) -> Draft:
    """Return the tank's file as it is written, or else the layout that it runs or would run on."""
    if Path(drawing.file).is_file():
        return Draft(content_of(read_layout(Path(drawing.file))))
    if tank.is_recorded() and (running := tank.recording().layouts[-1]).size_px == size_px:
        return Draft(content_of(running))
    return fitted_draft(LayoutChoice(drawing.start, drawing.fish), tank)


def fitted_draft(choice: LayoutChoice, tank: Tank) -> Draft:
    """Fit a preset to the picture or, where it is not found there, lay it out to be dragged."""
    from zfd.service.preparing import fit_layout

    chosen, (width, height) = choice.load(), size_of(tank.picture())
    if isinstance(chosen, Layout):
        return Draft(content_of(chosen))
    try:
        return Draft(content_of(fit_layout(choice, tank.samples())))
    except ZfdError:
        if isinstance(chosen, Plate):
            note = "The plate was not found in the picture. Drag its corner wells into place."
            return Draft(content_of(_even_plate(chosen, width, height)), note)
        with suppress(ZfdError):
            x, y = np.meshgrid(*(np.linspace(0.1, 0.9, 200) * side for side in (width, height)))
            note = "The tank was not found in the picture. Drag the arena into place."
            return Draft(content_of(choice.fit_positions(x, y, (width, height))), note)
        raise ZfdError(f"{choice.name} was not found in the picture; draw it yourself") from None


def _even_plate(plate: Plate, width: int, height: int) -> Layout:
    pitch = min(width / (plate.columns + 1), height / (plate.rows + 1))
    left, top = (width - pitch * (plate.columns - 1)) / 2, (height - pitch * (plate.rows - 1)) / 2
    wells = []
    for row, column in np.ndindex(plate.rows, plate.columns):
        x, y, radius = (
            round(v, 1) for v in (left + column * pitch, top + row * pitch, 0.42 * pitch)
        )
        wells.append(
            Arena(name=f"{chr(ord('A') + row)}{column + 1}", fish=1, circle=(x, y, radius))
        )
    scale = round(pitch / plate.pitch_cm, 3) if plate.pitch_cm else None
    return Layout(name=plate.name, px_per_cm=scale, arenas=tuple(wells))


def checked(
    content: dict[str, Any], drawing: Drawing, size_px: tuple[int, int]
) -> tuple[Layout, Layout]:
    """Return a layout as it would be saved, and as a tank would then use it."""
    layout = typed(content, Layout)
    if layout.size_px not in (None, size_px) or not all(a.outline() for a in layout.arenas):
        raise ZfdError("give each arena a shape, on a picture of {}×{}".format(*size_px))
    arenas = (msgspec.structs.replace(a, fish=drawing.fish or a.fish) for a in layout.arenas)
    placed = msgspec.structs.replace(layout, size_px=size_px, arenas=tuple(arenas))
    check_shapes(placed)
    check_placement(placed)
    zones = {zone.name for arena in layout.arenas for zone in arena.zones}
    if lacking := [zone for zone in drawing.zones if zone not in zones]:
        raise ZfdError(f"an alert rule of this tank needs a zone named {lacking[0]}")
    return layout, placed


def save_layout(file: Path, layout: Layout, revision: str) -> str:
    """Write a layout over the revision of its file that was edited; return the new revision."""
    with _saving:
        if revision_of(file) != revision:
            raise HTTPException(
                409, f"{file.name} was changed elsewhere; reload the page to see it"
            )
        text = read_text(file) if revision and file.stat().st_size else ""
        try:
            old = parse_table(text)
        except ZfdError as error:
            raise ZfdError(f"{file} is left as it is, since it is {error}") from None
        version = (
            {"format_version": layout.format_version} if "format_version" in old or not old else {}
        )
        text = rewrite(text, version | content_of(layout))
        if parse_layout(text) != layout:
            raise ZfdError(f"{file} is written in a way that the editor cannot keep")
        try:
            with whole_file(file) as partial:
                partial.write_text(text, encoding="utf-8", newline="")
                if revision:
                    partial.chmod(file.stat().st_mode)
        except OSError as error:
            raise ZfdError(f"cannot write {file}: {error.strerror}") from None
        return revision_of(file)
