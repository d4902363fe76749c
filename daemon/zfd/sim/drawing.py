"""Drawing one striped fish."""

import math

import numpy as np

from zfd.core.arrays import Array, Record, Records
from zfd.core.kernel import kernel

STRIPES = 3
LOOK = np.dtype(
    [
        *[(name, "f8") for name in ("length_px", "width", "opacity")],
        *[(name, "f8", (STRIPES,)) for name in ("waves", "phases", "slants")],
    ]
)
"""One individual. `width` is in body lengths; its pattern is a sum of slanted waves."""

DAILY_CHANGE = {
    "length_px": (0.01, 0.025),
    "width": (-0.004, 0.008),
    "opacity": (-0.005, 0.01),
    "waves": (-0.01, 0.02),
    "phases": (-0.15, 0.15),
    "slants": (-0.05, 0.05),
}
"""Fish grow by about a third in 19 days, and by then their stripes are no longer those they had."""

HEAD = 3 / 7
"""From the outline's centroid to the nose, in body lengths, for the profile drawn below."""


def make_looks(count: int, length_px: float, rng: np.random.Generator) -> Records:
    """Return individuals of about one length, each with its own stripes."""
    looks = np.zeros(count, LOOK)
    looks["length_px"] = length_px * rng.uniform(0.92, 1.08, count)
    looks["width"] = rng.uniform(0.18, 0.21, count)
    looks["opacity"] = rng.uniform(0.5, 0.58, count)
    looks["waves"] = rng.uniform(2, 7, (count, STRIPES))
    looks["phases"] = rng.uniform(0, 2 * np.pi, (count, STRIPES))
    looks["slants"] = rng.uniform(-1.5, 1.5, (count, STRIPES))
    return looks


def grown(looks: Records, day: int, rng: np.random.Generator) -> Records:
    """Return the same individuals some days later, each changing steadily in its own way."""
    later = looks.copy()
    for name, (low, high) in DAILY_CHANGE.items():
        change = day * rng.uniform(low, high, looks[name].shape)
        later[name] += change if name in ("phases", "slants") else change * looks[name]
    return later


@kernel
def draw_fish(
    picture: Array, look: Record, x: float, y: float, heading: float, beat: float, ink: float,
    exposure: float,
) -> None:  # fmt: skip
    """Blend a fish towards grey level `ink`, its centroid at (x, y), for a share of the frame."""
    height, width = picture.shape
    cos, sin, length = math.cos(heading), math.sin(heading), look.length_px
    reach = int(0.65 * length) + 2
    for row in range(max(int(y) - reach, 0), min(int(y) + reach + 1, height)):
        for column in range(max(int(x) - reach, 0), min(int(x) + reach + 1, width)):
            along = HEAD - ((column - x) * cos + (row - y) * sin) / length
            across = ((row - y) * cos - (column - x) * sin) / length
            if not 0 < along < 1 or abs(across) > 0.25:
                continue
            across -= 0.09 * along * along * math.sin(beat - 4 * along)
            half_width = look.width / 2 * 2.6 * math.sqrt(along) * (1 - along)
            cover = min(max((half_width - abs(across)) * length + 0.5, 0.0), 1.0)
            if cover > 0:
                pattern = 1.0
                for wave in range(STRIPES):
                    place = along + look.slants[wave] * abs(across)
                    pattern += 0.11 * math.sin(
                        math.tau * look.waves[wave] * place + look.phases[wave]
                    )
                share = exposure * cover * look.opacity * pattern * (1.1 - 0.4 * along)
                picture[row, column] += share * (ink - picture[row, column])
