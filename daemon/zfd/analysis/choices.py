"""Endpoints of a maze that come from the order in which its arms were entered."""

import numpy as np

from zfd.analysis.assays import JUNCTION, T_ARMS
from zfd.analysis.measuring import Measures
from zfd.core.arrays import Array

MAX_SHOWN = 1000
"""Entries written out as the sequence, so that it fits a spreadsheet's cell."""


def maze_endpoints(measures: Measures) -> dict[str, Array]:
    """Return columns shaped (1, tracks), or none if the assay is no maze."""
    layout, start_s = measures.layout, measures.timing.edges_s[0]
    zones = [zone.name for index in layout.track_arenas() for zone in layout.arenas[index].zones]
    entries = [[(time_s, zones[stay]) for time_s, stay in own] for own in measures.entered]
    if measures.assay == "t-maze":
        arms, times_s = zip(*map(first_choice, entries), strict=True)
        return {
            "first_choice": np.array([arms], object),
            "choice_latency_s": np.array([times_s]) - start_s,
        }
    if measures.assay not in ("y-maze", "plus-maze"):
        return {}
    sequences = [[zone for _, zone in own if zone != JUNCTION] for own in entries]
    return {
        "arm_entries": np.array([[len(arms) for arms in sequences]], float),
        "alternation": np.array([[alternation(arms) for arms in sequences]]),
        "arm_sequence": np.array([[" ".join(arms[:MAX_SHOWN]) for arms in sequences]], object),
    }


def first_choice(entries: list[tuple[float, str]]) -> tuple[str | None, float]:
    """Return the side arm first entered, and when. Starting in one is no choice."""
    sides = {zone: arm for arm in ("left", "right") for zone in T_ARMS[arm]}
    outside = False
    for time_s, zone in entries:
        if outside and zone in sides:
            return sides[zone], time_s
        outside |= zone not in sides
    return None, np.nan


def alternation(arms: list[str]) -> float:
    """Return the share of successive triplets of entries that visit three different arms."""
    triplets = [len(set(three)) == 3 for three in zip(arms, arms[1:], arms[2:], strict=False)]
    return float(np.mean(triplets)) if triplets else np.nan
