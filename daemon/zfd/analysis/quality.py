"""How well each arena was tracked and, where that was poorly, the likely cause."""

import numpy as np
from msgspec import Struct

from zfd.core.rows import MERGED, MISSING, Block
from zfd.layouts.model import Layout
from zfd.store.header import Measured

GOOD_FOUND_SHARE = 0.9
CROWDED_SHARE = 0.4
SPARE_SHARE = 0.3
ABSENT_SHARE = 0.02
"""A track seen in fewer frames than this has no fish."""
MIN_LENGTH_PX = 10
MIN_CONTRAST_TO_THRESHOLD = 2.5


class ArenaQuality(Struct, frozen=True):
    """Shares are of the arena's fish over all tracked frames. Times are None for untimed frames."""

    arena: str
    fish: int
    fish_found: int
    found_share: float
    merged_share: float
    disturbed_s: float | None
    blind_s: float | None
    problems: list[str]


class QualityTally:
    """Counts what the quality report needs, from live or stored blocks."""

    def __init__(self, layout: Layout) -> None:
        self.frames = 0
        self._layout = layout
        self._arena_of = np.array(layout.track_arenas(), int)
        self._found, self._merged = np.zeros((2, len(self._arena_of)), np.int64)
        self._flags = {f: np.zeros(len(layout.arenas)) for f in ("disturbed", "blind", "spare")}
        self._lowest = np.full((2, len(self._arena_of)), np.nan)
        self._highest = self._lowest.copy()

    def add(self, block: Block) -> None:
        """Take the next frames."""
        states = block.tracks["state"]
        self.frames += len(states)
        self._found += (states != MISSING).sum(axis=0)
        self._merged += (states == MERGED).sum(axis=0)
        for flag, counts in self._flags.items():
            counts += block.arenas[flag].sum(axis=0)
        for axis, name in enumerate(("x_px", "y_px")):
            self._lowest[axis] = np.fmin(self._lowest[axis], np.fmin.reduce(block.tracks[name]))
            self._highest[axis] = np.fmax(self._highest[axis], np.fmax.reduce(block.tracks[name]))

    def report(self, measured: Measured | None, duration_s: float | None) -> list[ArenaQuality]:
        """Return each arena's quality."""
        frames, reports = max(self.frames, 1), []
        for index, arena in enumerate(self._layout.arenas):
            own = self._arena_of == index
            found = self._found[own] / frames
            merged = float(self._merged[own].sum() / frames / max(own.sum(), 1))
            flags = {flag: float(counts[index] / frames) for flag, counts in self._flags.items()}
            roamed_px = np.hypot(*(self._highest - self._lowest)[:, own])
            problems = _problems(found, merged, flags, roamed_px, measured)
            disturbed_s, blind_s = (
                None if duration_s is None else round(flags[flag] * duration_s, 3)
                for flag in ("disturbed", "blind")
            )
            shares = round(float(found.sum() / max(own.sum(), 1)), 4), round(merged, 4)
            counts = len(found), int((found >= ABSENT_SHARE).sum())
            figures = *counts, *shares, disturbed_s, blind_s
            reports.append(ArenaQuality(arena.name, *figures, problems))
        return reports


def _problems(
    found: np.ndarray,
    merged: float,
    flags: dict[str, float],
    roamed_px: np.ndarray,
    measured: Measured | None,
) -> list[str]:
    problems = []
    if not len(found):
        return ["a fish seems to be here, but none was expected"] * (flags["spare"] > SPARE_SHARE)
    if measured is None:
        return [
            "no fish found: nothing in the picture moves or is shaped like one (try `zfd inspect`)"
        ]
    if found.max() < ABSENT_SHARE and flags["blind"] + flags["disturbed"] < 0.5:
        return ["empty: no fish found"]
    if found.mean() < GOOD_FOUND_SHARE or found.min() < 0.5:
        cause = _cause_of_loss(found, flags, measured)
        problems.append(f"poor tracking, {found.mean():.0%} of positions found: {cause}")
    if merged > CROWDED_SHARE:
        problems.append(f"fish overlap {merged:.0%} of the time, so tracks will have swapped fish")
    if flags["spare"] > SPARE_SHARE:
        problems.append(
            f"more than {len(found)} fish seem to show in {flags['spare']:.0%} of frames:"
            " check --fish, or draw the arena so that it leaves reflections out"
        )
    if still := int((roamed_px < measured.length_px / 4).sum()):
        problems.append(f"{still} fish never moved and was found by shape; check the overlay")
    return problems


def _cause_of_loss(found: np.ndarray, flags: dict[str, float], measured: Measured) -> str:
    lost = 1 - found.mean()
    if flags["blind"] > lost / 2:
        return f"the picture was blank or too dark in {flags['blind']:.0%} of frames"
    if flags["disturbed"] > lost:
        return f"something large was in view in {flags['disturbed']:.0%} of frames"
    if abs(found.sum() - round(found.sum())) < 0.15 and round(found.sum()) > 0:
        return f"there seem to be {round(found.sum())} fish, not {len(found)}; check --fish"
    if measured.length_px < MIN_LENGTH_PX:
        return f"fish are only {measured.length_px:.0f} px long; move the camera closer"
    if measured.contrast < MIN_CONTRAST_TO_THRESHOLD * measured.threshold:
        return "fish barely stand out from the noise; add light or use a plainer ground"
    return "fish were hidden, out of the picture or on a ground of their own shade"
