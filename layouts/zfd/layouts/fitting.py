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
from zfd.layouts.model import Layout, Overrides
from zfd.layouts.plates import STANDARD_PLATES, Plate, find_wells, plate_preset
from zfd.layouts.presets.catalogue import FILES, NotFound, Preset, assay_preset
from zfd.layouts.presets.zoning import Fitted, fit_to_picture, fit_to_positions

PRESETS = [*FILES, *(f"plate-{wells}" for wells in STANDARD_PLATES), "plate-RxC"]

Places = tuple[Array, Array]
"""x and y in pixels, with NaN for none."""


@dataclass(frozen=True)
class LayoutChoice:
    """A preset or a file, with the options that take precedence over it.

    `width_cm` is the real width of a preset's tank, or else of the first arena.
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
        chosen, size_px = self.load(), (picture.shape[1], picture.shape[0])
        if isinstance(chosen, Preset):
            fish = _known(seen), _known(stimulus)
            return self._from_preset(
                chosen, lambda: fit_to_picture(chosen, picture, *fish), size_px
            )
        layout = find_wells(chosen, picture) if isinstance(chosen, Plate) else chosen
        return self._finish(layout, size_px)

    def fit_positions(self, x: Array, y: Array, size_px: tuple[int, int]) -> Layout:
        """Return the checked layout of positions that come with no picture.

        They are in pixels, y down, with NaN for none. A preset is fitted to where the animals went.
        """
        chosen = self.load()
        if isinstance(chosen, Plate):
            raise ZfdError(f"{chosen.name}: wells are found in a picture; give a layout file")
        if isinstance(chosen, Preset):
            return self._from_preset(
                chosen, lambda: fit_to_positions(chosen, _known((x, y))), size_px
            )
        return self._finish(chosen, size_px)

    def _from_preset(
        self, preset: Preset, fit: Callable[[], Fitted], size_px: tuple[int, int]
    ) -> Layout:
        try:
            arena, width_px = fit()
        except NotFound as reason:
            advice = "draw a layout with `zfd layout edit` and give its file to --layout"
            raise ZfdError(f"{preset.name}: {reason}; {advice}") from None
        layout = Layout(name=preset.name, assay=preset.assay, arenas=(arena,))
        return self._finish(layout, size_px, width_px)

    def _finish(self, layout: Layout, size_px: tuple[int, int], width_px: float = 0) -> Layout:
        given = {key: value for key, value in structs.asdict(self.overrides).items() if value}
        layout = structs.replace(layout, tracking=structs.replace(layout.tracking, **given))
        fish = [arena.fish if self.fish is None else self.fish for arena in layout.arenas]
        layout = _place(layout, size_px, fish, self.name)
        if self.width_cm is None:
            return layout
        px_per_cm = (width_px or layout.arenas[0].extent_px()[0]) / self.width_cm
        return structs.replace(layout, px_per_cm=float(f"{px_per_cm:.6g}"))


def _known(places: Places | None) -> Array:
    points = np.column_stack([np.ravel(each) for each in places or ([], [])]).astype(float)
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
    return _place(layout, recorded.size_px, [arena.fish for arena in recorded.arenas], str(path))


def _place(
    layout: Layout, size_px: tuple[int, int], fish: list[int | None], origin: str | None
) -> Layout:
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
