"""What a layout says. The field names are the keys of the TOML file."""

import math
from typing import Annotated, Literal

from msgspec import Meta, field

from zfd.core.words import Name, Table

FORMAT_VERSION = 1
MAX_FISH = 300
MAX_PX = 100_000

Px = Annotated[float, Meta(ge=-MAX_PX, le=MAX_PX)]
Positive = Annotated[float, Meta(gt=0, le=MAX_PX**2)]
Point = tuple[Px, Px]
Circle = tuple[Px, Px, Annotated[float, Meta(gt=0, le=MAX_PX)]]
Polarity = Literal["dark", "light"]
Assay = Literal[
    "novel-tank",
    "light-dark",
    "open-field",
    "t-maze",
    "y-maze",
    "plus-maze",
    "social-preference",
    "mirror",
    "shoaling",
    "light-response",
    "sleep",
]

MARGIN_SHARE = 0.015
"""The zone margin as a share of the arena's longer side: above a centroid's wobble at any scale."""
MIN_MARGIN_PX = 2.0


class Region(Table, frozen=True, kw_only=True):
    """A part of the picture, given by one of three shapes."""

    rect: tuple[Px, Px, Px, Px] | None = None
    circle: Circle | None = None
    polygon: Annotated[tuple[Point, ...], Meta(min_length=3, max_length=1000)] | None = None

    def outline(self) -> tuple[Point, ...]:
        """Return the corners in order; a circle is given as a fine polygon."""
        if self.rect:
            x0, y0, x1, y1 = self.rect
            return (x0, y0), (x1, y0), (x1, y1), (x0, y1)
        if self.circle:
            x, y, radius = self.circle
            turns = (step * math.tau / 96 for step in range(96))
            return tuple((x + radius * math.cos(a), y + radius * math.sin(a)) for a in turns)
        return self.polygon or ()

    def extent_px(self) -> tuple[float, float]:
        """Return the width and height of the box around the region."""
        xs, ys = zip(*self.outline(), strict=True)
        return max(xs) - min(xs), max(ys) - min(ys)

    def area_px(self) -> float:
        """Return the enclosed area in square pixels."""
        corners = self.outline()
        edges = zip(corners, corners[1:] + corners[:1], strict=True)
        return abs(sum(x0 * y1 - x1 * y0 for (x0, y0), (x1, y1) in edges)) / 2


class Zone(Region, frozen=True, kw_only=True):
    """A region whose time and visits are counted. Its outline is the outer one."""

    name: Name
    hole: Region | None = None

    def area_px(self) -> float:
        """Return the area less the hole's."""
        return Region.area_px(self) - (self.hole.area_px() if self.hole else 0)


class Sensor(Table, frozen=True, kw_only=True):
    """A wall between two zones, a line or a circle that counts passages."""

    name: Name
    between: tuple[str, str] | None = None
    line: tuple[Point, Point] | None = None
    circle: Circle | None = None

    def directions(self) -> tuple[str, str]:
        """Name the forward and the backward passage."""
        if self.circle:
            return "in", "out"
        first, second = self.between or ("left", "right")
        return f"{first}>{second}", f"{second}>{first}"


class Arena(Region, frozen=True, kw_only=True):
    """A region that fish cannot leave. With no shape it is the whole picture."""

    name: Name
    fish: Annotated[int, Meta(ge=0, le=MAX_FISH)] | None = None
    margin_px: Annotated[float, Meta(ge=0, le=MAX_PX)] | None = None
    zones: Annotated[tuple[Zone, ...], Meta(max_length=500)] = field(default=(), name="zone")
    sensors: Annotated[tuple[Sensor, ...], Meta(max_length=500)] = field(default=(), name="sensor")

    def exit_margin_px(self) -> float:
        """Return how far past a border a fish must be before it has left."""
        if self.margin_px is not None:
            return self.margin_px
        usual = max(MARGIN_SHARE * max(self.extent_px()), MIN_MARGIN_PX)
        return min([usual, *(min(zone.extent_px()) / 4 for zone in self.zones)])


class Overrides(Table, frozen=True, kw_only=True):
    """Settings for odd rigs. What is left unset is measured from the footage."""

    threshold: Annotated[float, Meta(ge=1, le=254)] | None = None
    min_area_px: Positive | None = None
    max_area_px: Positive | None = None
    polarity: Polarity | None = None


class Layout(Table, frozen=True, kw_only=True):
    """The arenas of one picture. Shapes are in pixels of the picture after `rotation_deg`."""

    format_version: int = FORMAT_VERSION
    name: Annotated[str, Meta(max_length=200)] = ""
    assay: Assay | None = None
    size_px: tuple[int, int] | None = None
    px_per_cm: Positive | None = None
    rotation_deg: Annotated[float, Meta(ge=-360, le=360)] = 0.0
    tracking: Overrides = Overrides()
    masks: Annotated[tuple[Region, ...], Meta(max_length=500)] = field(default=(), name="mask")
    arenas: Annotated[tuple[Arena, ...], Meta(min_length=1, max_length=1536)] = field(
        default=(Arena(name="tank"),), name="arena"
    )

    def track_arenas(self) -> list[int]:
        """Return the index of each track's arena. Track numbers are 1 + the index in this list."""
        return [index for index, arena in enumerate(self.arenas) for _ in range(arena.fish or 0)]
