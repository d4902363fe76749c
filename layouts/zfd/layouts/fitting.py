"""From what the user asked for to the layout of one picture."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from msgspec import structs

from zfd.core.arrays import Array, Grey
from zfd.core.errors import ZfdError
from zfd.layouts.checks import check_placement, check_shapes
from zfd.layouts.file import read_layout
from zfd.layouts.geometry import turn_picture
from zfd.layouts.model import Arena, Layout, Overrides
from zfd.layouts.plates import STANDARD_PLATES, Plate, find_wells, plate_preset
from zfd.layouts.presets.catalogue import FILES, NotFound, Preset, assay_preset
from zfd.layouts.presets.zoning import fit_to_picture, fit_to_positions
from zfd.layouts.scaling import scaled

PRESETS = [*FILES, *(f"plate-{wells}" for wells in STANDARD_PLATES), "plate-RxC"]

Places = tuple[Array, Array]
"""x and y in pixels, with NaN for none."""


@dataclass(frozen=True)
class LayoutChoice:
    """A preset or a file, with the options that take precedence over it.

    `width_cm` is the real width of the first arena.
    """

    name: str | None = None
    fish: int | None = None
    overrides: Overrides = field(default_factory=Overrides)
    width_cm: float | None = None

    def load(self) -> Layout | Plate | Preset:
        """Read the file or look the preset up."""
        if self.name is None:
            return Layout()
        if preset := plate_preset(self.name) or assay_preset(self.name):
            return preset
        if not Path(self.name).is_file():
            raise ZfdError(f"{self.name}: no such layout file or preset ({', '.join(PRESETS)})")
        return read_layout(Path(self.name))

    def fit(
        self, picture: Grey, seen: Places | None = None, stimulus: Places | None = None
    ) -> Layout:
        """Return the checked layout of this picture, with its size and every arena's shape.

        A preset's tank holds the places where its fish were `seen`, and not the `stimulus` fish.
        """
        layout = self.load()
        if isinstance(layout, Plate):
            layout = find_wells(layout, picture)
        if isinstance(layout, Preset):
            layout = _fit_preset(layout, fit_to_picture, picture, _known(seen), _known(stimulus))
        return self._finish(layout, (picture.shape[1], picture.shape[0]))

    def fit_positions(self, x: Array, y: Array, size_px: tuple[int, int]) -> Layout:
        """Return the checked layout of positions that come with no picture.

        They are in pixels, y down, with NaN for none. A preset is fitted to where the animals went.
        """
        layout = self.load()
        if isinstance(layout, Plate):
            raise ZfdError(f"{layout.name}: wells are found in a picture; give a layout file")
        if isinstance(layout, Preset):
            layout = _fit_preset(layout, fit_to_positions, _known((x, y)))
        return self._finish(layout, size_px)

    def _finish(self, layout: Layout, size_px: tuple[int, int]) -> Layout:
        given = {key: value for key, value in structs.asdict(self.overrides).items() if value}
        layout = structs.replace(layout, tracking=structs.replace(layout.tracking, **given))
        fish = [arena.fish if self.fish is None else self.fish for arena in layout.arenas]
        return scaled(place(layout, size_px, fish, self.name), self.width_cm)


def _fit_preset(preset: Preset, fit: Callable[..., Arena], *evidence: Array) -> Layout:
    try:
        return Layout(name=preset.name, assay=preset.assay, arenas=(fit(preset, *evidence),))
    except NotFound as reason:
        advice = "draw a layout with `zfd layout edit` and give its file to --layout"
        raise ZfdError(f"{preset.name}: {reason}; {advice}") from None


def _known(places: Places | None) -> Array:
    x, y = places or (np.empty(0), np.empty(0))
    points = np.column_stack([np.ravel(x), np.ravel(y)]).astype(float)
    return points[np.isfinite(points).all(axis=1)]


def refit(path: Path, recorded: Layout) -> Layout:
    """Return a file's layout for tracks that were recorded with another one."""
    layout = read_layout(path)
    names, wanted = ([arena.name for arena in each.arenas] for each in (layout, recorded))
    if names != wanted and (len(names), len(wanted)) != (1, 1):
        raise ZfdError(
            f"{path}: arena: the recording's arenas are {', '.join(wanted)}, in that order"
        )
    assert recorded.size_px
    return place(layout, recorded.size_px, [arena.fish for arena in recorded.arenas], str(path))


def place(
    layout: Layout, size_px: tuple[int, int], fish: list[int | None], origin: str | None
) -> Layout:
    """Return a layout on a picture of this size, with each arena's fish, or refuse it."""
    whole = (0, 0, *turn_picture(layout.rotation_deg, size_px)[1])
    arenas = tuple(
        structs.replace(arena, rect=arena.rect if arena.outline() else whole, fish=count)
        for arena, count in zip(layout.arenas, fish, strict=True)
    )
    placed = structs.replace(layout, size_px=size_px, arenas=arenas)
    try:
        if layout.size_px and layout.size_px != size_px:
            drawn, actual = ("{}×{}".format(*size) for size in (layout.size_px, size_px))
            raise ZfdError(f"size_px: drawn for {drawn}, but the picture is {actual}")
        check_shapes(placed)
        check_placement(placed)
    except ZfdError as error:
        raise ZfdError(f"{origin}: {error}" if origin else str(error)) from None
    return placed
