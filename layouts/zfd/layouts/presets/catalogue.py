"""What a preset's file says, and looking one up by name."""

from pathlib import Path
from typing import Literal

from msgspec import field, structs

from zfd.core.toml import parse_table, typed
from zfd.core.words import Table
from zfd.layouts.model import Assay, Sensor

SIDES = ("left", "top", "right", "bottom")
FILES = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}


class Band(Table, frozen=True, kw_only=True):
    """A zone, as a span of the tank or of a maze's arm. In a maze, no arm means the junction."""

    name: str
    arm: int | None = None
    span: tuple[float, float] = (0, 1)


class Preset(Table, frozen=True, kw_only=True):
    """A layout with no size or place yet."""

    name: str
    assay: Assay
    tank: Literal["side", "any", "maze"]
    """What to look for: a water column, a tank with corners or a round one, or a maze."""
    start: Literal["left", "top", "right", "bottom", "centre", "light"] = "left"
    """Where in a tank the spans count from."""
    stimulus: bool = False
    """Whether `start` is a stimulus, whose side may follow the preset's name."""
    arms_deg: tuple[int, ...] = ()
    """The directions of a maze's arms, clockwise from up."""
    width_between: tuple[str, str] | None = None
    """The zones whose far ends are a maze's width apart."""
    zones: tuple[Band, ...] = field(default=(), name="zone")
    sensors: tuple[Sensor, ...] = field(default=(), name="sensor")


class NotFound(Exception):
    """The picture or the positions do not show the preset's tank. The text says what is amiss."""


def assay_preset(name: str) -> Preset | None:
    """Return the preset that a name such as novel-tank or mirror-right stands for."""
    name = name.lower()
    if name in FILES:
        return typed(parse_table(FILES[name].read_text("utf-8")) | {"name": name}, Preset)
    stem, _, side = name.rpartition("-")
    preset = assay_preset(stem) if side in SIDES and stem in FILES else None
    return structs.replace(preset, name=name, start=side) if preset and preset.stimulus else None
