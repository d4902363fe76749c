"""From what the user asked for to the layout of one picture."""

from dataclasses import dataclass, field
from pathlib import Path

from msgspec import structs

from zfd.core.arrays import Grey
from zfd.core.errors import ZfdError
from zfd.layouts.checks import check_placement, check_shapes
from zfd.layouts.geometry import turn_picture
from zfd.layouts.model import Layout, Overrides
from zfd.layouts.plates import STANDARD_PLATES, Plate, find_wells, plate_preset

PRESETS = [*(f"plate-{wells}" for wells in STANDARD_PLATES), "plate-RxC"]


@dataclass(frozen=True)
class LayoutChoice:
    """A preset or a file, with the options that take precedence over it."""

    name: str | None = None
    fish: int | None = None
    overrides: Overrides = field(default_factory=Overrides)

    def load(self) -> Layout | Plate:
        """Read the file or look the preset up."""
        if self.name is None:
            return Layout()
        if plate := plate_preset(self.name):
            return plate
        if not Path(self.name).is_file():
            raise ZfdError(f"{self.name}: no such layout file or preset ({', '.join(PRESETS)})")
        from zfd.layouts.file import read_layout  # its decoder is slow to load and often unneeded

        return read_layout(Path(self.name))

    def fit(self, picture: Grey) -> Layout:
        """Return the checked layout of this picture, with its size and every arena's shape."""
        chosen = self.load()
        layout = find_wells(chosen, picture) if isinstance(chosen, Plate) else chosen
        height, width = picture.shape
        whole = (0, 0, *turn_picture(layout.rotation_deg, (width, height))[1])
        arenas = tuple(
            structs.replace(
                arena,
                rect=arena.rect if arena.outline() else whole,
                fish=arena.fish if self.fish is None else self.fish,
            )
            for arena in layout.arenas
        )
        given = {key: value for key, value in structs.asdict(self.overrides).items() if value}
        tracking = structs.replace(layout.tracking, **given)
        fitted = structs.replace(layout, size_px=(width, height), arenas=arenas, tracking=tracking)
        try:
            if layout.size_px not in (None, fitted.size_px):
                drawn = "{}×{}".format(*layout.size_px or ())
                raise ZfdError(f"size_px: drawn for {drawn}, but the picture is {width}×{height}")
            check_shapes(fitted)
            check_placement(fitted)
        except ZfdError as error:
            raise ZfdError(f"{self.name}: {error}" if self.name else str(error)) from None
        return fitted
