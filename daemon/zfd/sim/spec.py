"""What can be asked of the simulator."""

from typing import Annotated

import msgspec
from msgspec import Meta

from zfd.core.errors import ZfdError
from zfd.layouts.model import MAX_FISH

TROUBLES = {
    "rest": "the first fish stops for the middle half of the time",
    "frozen": "the first fish never moves",
    "darts": "the first fish darts three body lengths in a frame, blurred",
    "shelter": "the first fish is hidden for the middle third",
    "drift": "the light fades slowly to half",
    "flicker": "the light flickers by a tenth",
    "switch": "the light is off, to a third, for the middle third",
    "infrared": "for the middle third, fish are light on another, grainy, dark ground",
    "blackout": "the middle third is black",
    "reflection": "the right wall mirrors the fish near it",
    "bubbles": "bubbles rise",
    "food": "flakes fall in after a third of the time, drift and settle",
    "ripples": "ripples spread over the surface",
    "shadow": "a wide soft shadow passes",
    "hand": "a hand reaches in during the middle third",
    "nudge": "the tank moves by 4 and −3 pixels half-way",
}


class TankSpec(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One seeded scene. `seed` picks the fish and the tank; `take` picks how they swim."""

    seed: Annotated[int, Meta(ge=0)] = 0
    take: Annotated[int, Meta(ge=0)] = 0
    day: Annotated[int, Meta(ge=0, le=100)] = 0
    fish: Annotated[int, Meta(ge=0, le=MAX_FISH)] = 6
    width: Annotated[int, Meta(ge=64, le=8192, multiple_of=2)] = 800
    height: Annotated[int, Meta(ge=64, le=8192, multiple_of=2)] = 600
    fps: Annotated[float, Meta(ge=1, le=1000)] = 30.0
    duration_s: Annotated[float, Meta(gt=0, le=1e8)] = 20.0
    length_px: Annotated[float, Meta(ge=6, le=1000)] | None = None
    noise: Annotated[float, Meta(ge=0, le=50)] = 3.0
    light_fish: bool = False
    plate: str | None = None
    square_wells: bool = False
    empty_wells: Annotated[int, Meta(ge=0)] = 0
    troubles: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name in self.troubles:
            if name not in TROUBLES:
                raise ZfdError(f"the simulator has no {name!r}; it has {', '.join(TROUBLES)}")

    def frames(self) -> int:
        """Return the number of frames."""
        return max(round(self.duration_s * self.fps), 1)


def make_spec(fields: dict[str, object]) -> TankSpec:
    """Return a checked spec from values or their text."""
    try:
        return msgspec.convert(fields, TankSpec, strict=False)
    except msgspec.ValidationError as error:
        raise ZfdError(f"cannot simulate that: {str(error).replace('$.', '')}") from None


def parse_spec(address: str) -> TankSpec:
    """Read a source such as `sim:fish=8,fps=60,troubles=rest+hand`."""
    pairs = (pair.partition("=") for pair in address.removeprefix("sim:").split(",") if pair)
    return make_spec({k: v.split("+") if k == "troubles" else v for k, _, v in pairs})
