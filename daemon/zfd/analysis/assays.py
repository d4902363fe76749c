"""What each assay needs of a layout, and which endpoints a report leads with."""

import re
from typing import NamedTuple

from zfd.analysis.settings import Settings
from zfd.core.errors import ZfdError
from zfd.formats.tracked import Tracked
from zfd.layouts.model import Assay

LONG_S = 6 * 3600.0
"""From this length a plate is a sleep assay, and any input is split into light and dark."""
JUNCTION = "junction"
T_ARMS = {"left": ("B1", "B2"), "right": ("D1", "D2"), "stem": ("E1", "E2")}


class Protocol(NamedTuple):
    """Endpoints are patterns of column names, in which {u} is the unit of length."""

    zones: tuple[str, ...]
    endpoints: str
    courses: str


GENERAL = Protocol(
    (), "distance_{u} mean_speed_{u}_s moving_s freezing_s darts", "distance_{u} moving_s"
)
MAZE = Protocol((JUNCTION,), "alternation arm_entries arm_sequence distance_{u}", "distance_{u}")
PROTOCOLS: dict[Assay | None, Protocol] = {
    None: GENERAL,
    "novel-tank": Protocol(
        ("top",),
        "time_s_top latency_s_top entries_top height_{u} freezing_s darts distance_{u}",
        "time_s_top height_{u} freezing_s distance_{u}",
    ),
    "light-dark": Protocol(
        ("light", "dark"),
        "time_s_light time_s_dark latency_s_light crossings_* distance_{u}",
        "time_s_light distance_{u}",
    ),
    "open-field": Protocol(
        ("ring",),
        "ring_time_share ring_distance_share distance_{u}",
        "ring_time_share distance_{u}",
    ),
    "t-maze": Protocol(
        tuple(zone for arm in T_ARMS.values() for zone in arm),
        "*_arm_s first_choice choice_latency_s distance_{u}",
        "left_arm_s right_arm_s distance_{u}",
    ),
    "y-maze": MAZE,
    "plus-maze": MAZE,
    "social-preference": Protocol(
        ("social", "far"),
        "preference_index stimulus_distance_{u} time_s_social latency_s_social distance_{u}",
        "preference_index distance_{u}",
    ),
    "mirror": Protocol(
        ("contact", "approach"),
        "near_mirror_s mirror_distance_{u} time_s_contact latency_s_contact distance_{u}",
        "near_mirror_s distance_{u}",
    ),
    "shoaling": Protocol(
        (),
        "neighbour_distance_{u} shoal_distance_{u} polarisation hull_area_{u}2 distance_{u}",
        "neighbour_distance_{u} polarisation",
    ),
    "light-response": Protocol(
        (),
        "distance_{u} *_mean_speed_{u}_s *_response_{u}_s *_activity_share",
        "distance_{u} activity_share",
    ),
    "sleep": Protocol(
        (),
        "sleep_s *_sleep_* *_waking_activity_s_min",
        "sleep_s moving_s",
    ),
}
NEEDS_PLACE = ("novel-tank", "social-preference", "mirror")
NEEDS_ORDER = ("t-maze", "y-maze", "plus-maze")


def choose_assay(tracked: Tracked, settings: Settings) -> Assay | None:
    """Return the user's assay, or the layout's, or the one that a plate is for."""
    arenas = tracked.layout.arenas
    assay = settings.assay or tracked.layout.assay
    if not assay and len(arenas) > 1 and all(re.fullmatch(r"[A-Z]\d+", a.name) for a in arenas):
        return "sleep" if tracked.last_s - tracked.first_s >= LONG_S else "light-response"
    for arena in arenas:
        names = [zone.name for zone in arena.zones]
        if lacking := [zone for zone in PROTOCOLS[assay].zones if zone not in names]:
            raise ZfdError(
                f"{tracked.name}: the {assay} assay needs a zone named {' and '.join(lacking)};"
                f" use --layout {assay}, or add that to the layout"
            )
    return assay


def has_phases(tracked: Tracked, settings: Settings, assay: Assay | None) -> bool:
    """Say whether light and dark are told apart. In a short trial a change of light is a mishap."""
    is_long = tracked.last_s - tracked.first_s >= LONG_S
    return (
        is_long
        or assay in ("sleep", "light-response")
        or bool(settings.dark_s or settings.from_light)
    )
