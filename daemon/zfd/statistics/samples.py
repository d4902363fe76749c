"""From a summary's rows to independent samples: who counts, and what one sample is."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal

import numpy as np
import pandas as pd

from zfd.core.errors import ZfdError
from zfd.core.words import some
from zfd.statistics.groups import KEYS, Groups, Placing, key_column, row_labels

Unit = Literal["tank", "fish"]

LABELS = (*KEYS, "group", "tank")
NOT_ENDPOINTS = (
    *LABELS,
    "duration_s",
    "light_duration_s",
    "dark_duration_s",
    "missing_s",
    "bin",
    "start_s",
    "end_s",
    "quality_*",
)
LEAST_SEEN = 0.5
"""The share of its time for which a fish must have been seen."""
UNEVEN = 1.05
"""Groups whose times in view differ by this ratio have totals that differ for that alone."""
MAX_GROUPS = 48
MAX_VALUE = 1e30


@dataclass(frozen=True)
class Sample:
    """`fish` has the keys, label, group, unit and duration_s of each fish that counts."""

    fish: pd.DataFrame
    groups: list[str]
    left_out: pd.DataFrame
    warnings: list[str]

    @property
    def pooled(self) -> bool:
        """Whether any unit is the mean of several fish."""
        return bool(self.fish.duplicated(["group", "unit"]).any())

    def unit_means(self, values: pd.DataFrame) -> pd.DataFrame:
        """Turn a row a fish into a row a unit, indexed by group and unit."""
        return values.groupby([self.fish["group"], self.fish["unit"]], sort=False).mean()


def endpoint_columns(table: pd.DataFrame) -> list[str]:
    """Return the columns that describe behaviour, numeric or not."""
    others = matching(list(table), NOT_ENDPOINTS)
    return [column for column in table if column not in others]


def matching(columns: list[str], patterns: tuple[str, ...]) -> list[str]:
    """Return the columns that fit any pattern, in any letter case; no pattern means all."""
    likes = [pattern.lower().replace(" ", "_") for pattern in patterns or "*"]
    return [c for c in columns if any(fnmatchcase(c.lower().replace(" ", "_"), p) for p in likes)]


def numeric(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Return those of the columns that hold numbers or nothing, with NaN for infinity."""
    chosen = table[columns].infer_objects()
    kept = [
        c for c in columns if pd.api.types.is_numeric_dtype(chosen[c]) or chosen[c].count() == 0
    ]
    numbers = chosen[kept].astype(float).replace([np.inf, -np.inf], np.nan)
    if len(huge := numbers.columns[numbers.abs().max() > MAX_VALUE]):
        raise ZfdError(f"{some(huge)} holds a number beyond {MAX_VALUE:g}, which is no measure")
    return numbers


def seen_share(table: pd.DataFrame, duration_s: pd.Series) -> pd.Series:
    """Return the share of each row's time in which the fish was seen; NaN where it is unknown."""
    return 1 - number_column(table, "missing_s") / duration_s


def number_column(table: pd.DataFrame, column: str) -> pd.Series:
    """Return a column of numbers, all NaN where the table has none."""
    if not (found := matching(list(table), (column,))):
        return pd.Series(np.nan, table.index)
    if found[0] not in (numbers := numeric(table, found)):
        raise ZfdError(f"the column {found[0]} must hold plain numbers")
    return numbers[found[0]]


def draw_sample(summary: pd.DataFrame, groups: Groups | None, unit: Unit, least: float) -> Sample:
    """Give each fish its group and unit. Without a groups file, the summary's column serves."""
    if groups:
        placing = groups.place(summary)
    elif "group" in summary:
        placing = Placing([g or None for g in key_column(summary, "group")], [], [])
    else:
        raise ZfdError("the summary has no group column; give --groups FILE")
    fish = pd.DataFrame({key: key_column(summary, key) for key in KEYS}, index=summary.index)
    fish["label"] = [label or f"row {n}" for n, label in enumerate(row_labels(summary), 1)]
    fish["group"] = placing.groups
    fish["duration_s"] = number_column(summary, "duration_s")
    fish["seen"] = seen_share(summary, fish["duration_s"]).mask(fish["duration_s"] == 0, 0)
    if len(twice := fish["label"][fish.duplicated(list(KEYS)) & (fish["fish"] != "")]):
        raise ZfdError(f"the summary has several rows for {some(twice)}; each fish needs one")
    fish["tank"] = _tanks(
        fish, placing.tanks if any(placing.tanks) else key_column(summary, "tank")
    )
    fish["unit"] = fish["tank" if unit == "tank" else "label"]
    unseen = fish["group"].notna() & (fish["seen"] < least)
    why = fish["seen"].map("seen for {:.0%} of the time".format).where(unseen, "no group")
    counts = fish["group"].notna() & ~unseen
    left_out = fish[[*KEYS, "group"]].assign(why=why)[~counts]
    warnings = list(placing.warnings)
    if unseen.any():
        warnings.append(
            f"Left out, as seen for under {least:.0%} of the time: {some(fish['label'][unseen])}."
        )
    fish = fish[counts]
    present = dict.fromkeys(fish["group"])
    names = [name for name in (groups.names if groups else present) if name in present]
    if len(names) > MAX_GROUPS:
        raise ZfdError(f"there are {len(names)} groups; at most {MAX_GROUPS} can be compared")
    if not names:
        raise ZfdError(f"no fish has a group and was seen for {least:.0%} of the time")
    return Sample(fish, names, left_out, warnings + _design_warnings(fish, unit))


def _tanks(fish: pd.DataFrame, homes: Sequence[str | None]) -> list[str]:
    """Name each fish's tank. Arenas and home tanks that are linked by a fish are one."""
    places = zip(row_labels(fish[["input", "arena"]]), fish["arena"], fish["label"], strict=True)
    arenas = [next(filter(None, names)) for names in places]
    if not any(homes):
        return arenas
    joined: dict[str, str] = {}

    def root(name: str) -> str:
        while name in joined:
            name = joined[name]
        return name

    for arena, home in zip(arenas, homes, strict=True):
        if home and root(arena) != root(f"tank {home}"):
            joined[root(arena)] = root(f"tank {home}")
    return [root(arena) for arena in arenas]


def _design_warnings(fish: pd.DataFrame, unit: Unit) -> list[str]:
    warnings = []
    by_group = fish.groupby("group", sort=False)
    if unit == "fish" and fish["tank"].duplicated().any():
        warnings.append(
            "Fish that shared a tank are counted as independent, as asked, so p may be too small."
        )
    elif (fish.groupby("tank")["group"].nunique() > 1).any():
        warnings.append(
            "Some tanks hold several groups. Each group's mean in a tank is one sample, and the "
            "tests do not pair them, so they err towards finding no difference."
        )
    apart = 1 < len(by_group) == fish["input"].nunique() == by_group["input"].nunique().sum()
    if apart and (by_group["unit"].nunique() > 1).any():
        warnings.append(
            "Each group has an input to itself, so a difference between plates or recordings "
            "cannot be told from one between groups."
        )
    seen_s = (fish["duration_s"] * fish["seen"].fillna(1)).groupby(fish["group"]).mean()
    if seen_s.max() > UNEVEN * seen_s.min():
        warnings.append(
            f"Fish were seen for {seen_s.max():.0f} s on average in {seen_s.idxmax()} and "
            f"{seen_s.min():.0f} s in {seen_s.idxmin()}. Totals such as distance differ for that "
            "alone: rely on speeds and shares, or analyse the same time window for all."
        )
    named = fish[fish["fish"].str.contains(r"\D$")]
    units = named.groupby(["group", "fish"])["unit"].nunique()
    if again := [name for _, name in units.index[units > 1]]:
        warnings.append(
            f"These names recur within a group: {some(again)}. If they are the same animals, "
            "add a tank column to the groups file, so that each counts once."
        )
    return warnings
