"""Comparing a tank's activity and light with its own last week."""

from collections.abc import Iterable
from datetime import datetime

import numpy as np

from zfd.core.rows import Block
from zfd.facility.jobs import Limits

DAY_MINUTES = 1440
WEEK_MINUTES = 7 * DAY_MINUTES
SPAN_MINUTES = 60
"""The last hour's activity is compared with the same hour of earlier days."""
MIN_DAYS = 3
RETURN_SHARE = 0.7
"""An activity alert clears at this share of its ratio, so that it does not come and go."""
QUIET_SHARE = 0.1
"""Of the mean activity, added to both sides of a ratio: nights are too still to have one."""
SAME_LIGHT, OTHER_LIGHT = 1.15, 1.5


class Rhythms:
    """Holds a week of minutes: their mean activity, their light, and their local time of day."""

    def __init__(
        self, limits: Limits, past: Iterable[tuple[int, float | None, float, float]]
    ) -> None:
        """`past` has earlier minutes in order: number, activity, light and Unix time."""
        self._limits = limits
        self._week = np.full((3, WEEK_MINUTES), np.nan, np.float32)
        self._sums = np.zeros(4)
        self._unusual, self._wrong_light_minutes = False, 0
        minutes = list(past)
        self._minute = minutes[-1][0] if minutes else -1
        for minute, activity, light, unix_s in minutes:
            if (age := self._minute - minute) < WEEK_MINUTES:
                known = np.nan if activity is None else activity
                self._week[:, -1 - age] = known, light, _local_minute(unix_s)

    def add(self, block: Block, unix_s: float) -> dict[str, str]:
        """Take the next frames; at the end of each minute, return the conditions that are known."""
        minute, conditions = int(block.frames["time_s"][-1] // 60), {}
        if minute > self._minute:
            activity, known, light, frames = self._sums
            if frames:
                self._week[:, -1] = (
                    activity / known if known else np.nan,
                    light / frames,
                    _local_minute(unix_s),
                )
                conditions = self._judge_activity() | self._judge_light()
            self._advance(minute)
        counted = block.arenas["activity_px"][block.arenas["activity_px"] >= 0]
        self._sums += counted.sum(), len(counted), block.frames["light"].sum(), len(block.frames)
        return conditions

    def _advance(self, minute: int) -> None:
        steps = min(minute - self._minute, WEEK_MINUTES)
        self._week = np.roll(self._week, -steps, axis=1)
        self._week[:, WEEK_MINUTES - steps :] = np.nan
        self._minute, self._sums = minute, np.zeros(4)

    def _judge_activity(self) -> dict[str, str]:
        activity, _, local = self._week
        ends = np.arange(DAY_MINUTES - 1, WEEK_MINUTES, DAY_MINUTES)
        # Daylight saving moves the same hour of the clock, which the lamps follow.
        shifts = np.nan_to_num((local[-1] - local[ends] + 720) % DAY_MINUTES - 720).clip(-120, 120)
        hours = activity[(ends + shifts.astype(int))[:, None] - np.arange(SPAN_MINUTES)]
        whole = np.isfinite(hours).mean(axis=1) > 0.5
        if not whole[-1] or whole[:-1].sum() < MIN_DAYS:
            return {}
        *earlier, now = np.nanmean(hours[whole], axis=1)
        quiet = QUIET_SHARE * np.nanmean(activity) + 1e-6
        ratio = (now + quiet) / (np.median(earlier) + quiet)
        most = self._limits.activity_ratio ** (RETURN_SHARE if self._unusual else 1)
        self._unusual = not 1 / most < ratio < most
        text = f"the last hour had {ratio:.1f} times the usual activity for this time of day"
        return {"unusual activity": text * self._unusual}

    def _judge_light(self) -> dict[str, str]:
        if self._limits.lights is None:
            return {}
        grace = max(round(self._limits.lights_s / 60), 1)
        (on, off), (_, levels, local) = self._limits.lights, self._week
        phases = np.where(
            np.isnan(local), np.nan, (local - on) % DAY_MINUTES < (off - on) % DAY_MINUTES
        )
        light, due, before = levels[-1], phases[-1], np.s_[: -1 - self._wrong_light_minutes]
        levels, phases = levels[before], phases[before]
        own, other = (
            np.median(levels[phases == phase]) if (phases == phase).any() else None
            for phase in (due, 1 - due)
        )
        if own is not None and other is not None and _ratio(own, other) > SAME_LIGHT:
            wrong = _ratio(light, other) < _ratio(light, own)
        elif other is not None:
            wrong = _ratio(light, other) < SAME_LIGHT
        else:
            wrong = own is not None and _ratio(light, own) > OTHER_LIGHT
        self._wrong_light_minutes = self._wrong_light_minutes + 1 if wrong else 0
        if wrong and self._wrong_light_minutes < grace:
            return {}
        return {
            "lights off schedule": f"the lights should be {'on' if due else 'off'}" * bool(wrong)
        }


def _ratio(first: float, second: float) -> float:
    return float((max(first, second) + 4) / (min(first, second) + 4))


def _local_minute(unix_s: float) -> int:
    local = datetime.fromtimestamp(unix_s)
    return 60 * local.hour + local.minute
