"""What a user may choose for an analysis, and the thresholds that follow for one input."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from zfd.core.errors import ZfdError
from zfd.formats.tracked import Tracked
from zfd.layouts.model import Assay

ADULT_CM = 3.0
LARVA_CM = 1.0
"""Below this length the adults' speeds in cm make no sense, and body lengths take their place."""
FREEZE_CM_S, DART_CM_S = 0.5, 10.0
START_LENGTHS_S = 1 / 3
STOP_SHARE = 0.5
MIN_MOVE_LENGTHS = 0.1
"""Fins, breathing and a flickering outline move a centroid by less than this."""
MIN_MOVE_PX = 1.5
"""More than a diagonal pixel, by which a position that was rounded may flicker."""
LENGTHS_IN_ARENA = 14
"""Gives a stand-in for the body length where a file has none: an adult in a usual test tank."""
SMOOTHING_S = 0.1
LEAP_LENGTHS, LEAP_LENGTHS_S = 3.0, 40.0
"""No fish covers more in a frame than this many lengths, plus this speed over the frame's time."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Lengths and speeds are in the results' unit: cm where there is a scale, else pixels."""

    layout: str | None = None
    assay: Assay | None = None
    fps: float | None = None
    px_per_cm: float | None = None
    width_cm: float | None = None
    raw: bool = False
    bin_s: float = 60.0
    start_s: float | None = None
    end_s: float | None = None
    from_light: int | None = None
    """Time counts from this change of light, the first being 1."""
    dark_s: tuple[tuple[float, float], ...] = ()
    cycle_s: float | None = None
    body_length: float | None = None
    min_move: float | None = None
    start_speed: float | None = None
    stop_speed: float | None = None
    freeze_speed: float | None = None
    freeze_s: float = 2.0
    dart_speed: float | None = None
    sleep_s: float = 60.0
    turn_deg: float = 90.0
    turn_s: float = 0.25
    response_s: float = 30.0

    def __post_init__(self) -> None:
        if self.end_s is not None and (self.start_s or 0) >= self.end_s:
            raise ZfdError("--start must come before --end")
        if self.px_per_cm and self.width_cm:
            raise ZfdError("give the scale by --px-per-cm or by --width-cm, not both")
        if self.raw and self.min_move:
            raise ZfdError("--raw turns the jitter filter off, so it takes no --min-move")
        if self.cycle_s and not self.dark_s:
            raise ZfdError("--cycle repeats the spans given with --dark; give at least one")
        if self.cycle_s and any(end - start >= self.cycle_s for start, end in self.dark_s):
            raise ZfdError("a --dark span must be shorter than the --cycle that repeats it")


class Thresholds(NamedTuple):
    """In pixels, seconds and radians, as the kernels take them."""

    length_px: float
    min_move_px: float
    max_move_px: float
    """Noise raises the jitter filter's distance, up to this."""
    smoothing_s: float
    leap_px: float
    leap_px_s: float
    start_px_s: float
    stop_px_s: float
    freeze_px_s: float
    freeze_s: float
    dart_px_s: float
    sleep_s: float
    turn_rad: float
    turn_s: float


def thresholds(tracked: Tracked, settings: Settings) -> Thresholds:
    """Work out the defaults from the fish's length and the scale, and apply the user's values."""
    scale = tracked.layout.px_per_cm

    def pixels(given: float | None, default: float) -> float:
        return float(default if given is None else given * (scale or 1))

    known = settings.body_length or tracked.length_px
    side_px = tracked.roamed_px or max(max(a.extent_px()) for a in tracked.layout.arenas)
    length = pixels(settings.body_length, tracked.length_px or side_px / LENGTHS_IN_ARENA)
    is_larva = known and scale and length / scale < LARVA_CM
    px_per_cm = scale if scale and not is_larva else length / ADULT_CM
    least = pixels(settings.min_move, max(MIN_MOVE_LENGTHS * length, MIN_MOVE_PX))
    most = least if settings.min_move else max(length, least) if known else math.inf
    stop = pixels(settings.stop_speed, STOP_SHARE * START_LENGTHS_S * length)
    start = pixels(settings.start_speed, stop / STOP_SHARE)
    stop = pixels(settings.stop_speed, STOP_SHARE * start)
    if stop > start:
        raise ZfdError("--stop-speed must not be above --start-speed")
    leap = length if known and not settings.raw else math.inf
    filtering = (0.0, 0.0, 0.0) if settings.raw else (least, most, SMOOTHING_S)
    return Thresholds(
        length, *filtering, LEAP_LENGTHS * leap, LEAP_LENGTHS_S * leap, start, stop,
        pixels(settings.freeze_speed, FREEZE_CM_S * px_per_cm), float(settings.freeze_s),
        pixels(settings.dart_speed, DART_CM_S * px_per_cm), float(settings.sleep_s),
        math.radians(settings.turn_deg), float(settings.turn_s),
    )  # fmt: skip
