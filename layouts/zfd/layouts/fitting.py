"""From what the user asked for to the layout of one picture."""

from dataclasses import dataclass, field
from pathlib import Path

from msgspec import structs

from zfd.core.arrays import Grey
from zfd.core.errors import ZfdError
from zfd.layouts.checks import check_placement, check_shapes
from zfd.layouts.file import read_layout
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
        return read_layout(Path(self.name))

    def fit(self, picture: Grey) -> Layout:
        """Return the checked layout of this picture, with its size and every arena's shape."""
        chosen = self.load()
        layout = find_wells(chosen, picture) if isinstance(chosen, Plate) else chosen
        given = {key: value for key, value in structs.asdict(self.overrides).items() if value}
        layout = structs.replace(layout, tracking=structs.replace(layout.tracking, **given))
        fish = [arena.fish if self.fish is None else self.fish for arena in layout.arenas]
        return _place(layout, (picture.shape[1], picture.shape[0]), fish, self.name)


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
