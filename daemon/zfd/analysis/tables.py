"""One input's rows of summary.csv, bins.csv, phases.csv and features.csv."""

from fnmatch import fnmatchcase
from typing import NamedTuple

import numpy as np
import pandas as pd

from zfd.analysis.choices import maze_endpoints
from zfd.analysis.endpoints import Columns, Endpoints
from zfd.analysis.measuring import Measures
from zfd.analysis.motion.movement import SECTORS
from zfd.analysis.sums import Sums, between, together
from zfd.core.arrays import Array

BY_LIGHT = """duration_s distance_?? mean_speed_* moving_s activity_share sleep_s sleep_bouts
    sleep_bout_s waking_activity_s_min"""
"""The endpoints that the summary also gives for all light and for all dark time."""


class Tables(NamedTuple):
    """Each is written to a file of its name. All start with input, arena and fish."""

    summary: pd.DataFrame
    bins: pd.DataFrame
    phases: pd.DataFrame
    features: pd.DataFrame


def tabulate(name: str, measures: Measures) -> Tables:
    """Return the tables of one input, by fish and then by time."""
    endpoints, timing = Endpoints(measures), measures.timing
    used = np.array([label is not None for label in measures.labels])
    arenas, labels = (
        np.array([a.name for a in endpoints.arenas])[used],
        np.array(measures.labels)[used],
    )

    def table(columns: Columns) -> pd.DataFrame:
        spans = len(next(iter(columns.values()))) if columns else 0
        who = {
            "input": name,
            "arena": arenas.repeat(spans),
            "fish": labels.astype(str).repeat(spans),
        }
        shape = spans, len(used)
        values = {key: np.broadcast_to(v, shape).T[used].ravel() for key, v in columns.items()}
        return pd.DataFrame(who | values)

    def when(starts_s: Array, ends_s: Array) -> Columns:
        return {
            "start_s": starts_s[:, None] - timing.zero_s,
            "end_s": ends_s[:, None] - timing.zero_s,
        }

    whole = endpoints.of(together(measures.sums, slice(None)))
    starts_s, ends_s = timing.bins_s[:-1], timing.bins_s[1:]
    bins = {"bin": np.arange(1, len(starts_s) + 1)[:, None], **when(starts_s, ends_s)}
    if timing.phases:
        phase_ends_s = np.array([phase.end_s for phase in timing.phases])
        names = np.array([[phase.name] for phase in timing.phases])
        bins["phase"] = names[phase_ends_s.searchsorted((starts_s + ends_s) / 2)]
    bins |= endpoints.of(between(measures.sums, timing.edges_s, starts_s, ends_s))
    phases: Columns = {}
    summary = whole | maze_endpoints(measures)
    summary |= endpoints.by_zone("latency_s", _finite(measures.zone_latencies_s)[None])
    if timing.phases:
        starts_s, ends_s = np.array([(phase.start_s, phase.end_s) for phase in timing.phases]).T
        sums = between(measures.sums, timing.edges_s, starts_s, ends_s)
        phases = {"phase": names}
        phases |= (
            when(starts_s, ends_s) | endpoints.of(sums) | _after_changes(measures, endpoints, sums)
        )
        summary |= _by_light(measures, endpoints, sums, phases)
    if measures.named_shares is not None:
        summary["quality_named_share"] = measures.named_shares[None]
    features = table(_features(measures, endpoints, whole))
    suffix = features["arena"] + "/" + features["fish"] if len(features) > 1 else None
    features.insert(0, "name", name if suffix is None else name + "/" + suffix)
    return Tables(table(summary), table(bins), table(phases), features)


def _finite(values: Array) -> Array:
    return np.where(np.isfinite(values), values, np.nan)


def _after_changes(measures: Measures, endpoints: Endpoints, sums: Sums) -> Columns:
    """Return what each change of light brought: the change of speed, and the time until sleep."""
    timing, speed = measures.timing, f"mean_speed_{endpoints.unit}_s"
    before_s, changes_s, after_s = timing.responses_s.T
    before, after = (
        endpoints.of(between(measures.sums, timing.edges_s, *span_s))[speed]
        for span_s in ((before_s, changes_s), (changes_s, after_s))
    )
    is_whole = np.array([[phase.is_whole] for phase in timing.phases])
    latency_s = np.where(is_whole, _finite(sums["sleep_first_s"]) - changes_s[:, None], np.nan)
    return {f"response_{endpoints.unit}_s": after - before, "sleep_latency_s": latency_s}


def _by_light(measures: Measures, endpoints: Endpoints, sums: Sums, phases: Columns) -> Columns:
    columns: Columns = {}
    is_light = np.array([phase.is_light for phase in measures.timing.phases])
    is_whole = np.array([[phase.is_whole] for phase in measures.timing.phases])
    response = f"response_{endpoints.unit}_s"
    # A phase without sleep counts as its length: leaving it out would hide the sleepless.
    sleepless_s = np.where(is_whole & (sums["seen_s"] > 0), sums["duration_s"], np.nan)
    means = {
        response: phases[response],
        "sleep_latency_s": np.fmin(phases["sleep_latency_s"], sleepless_s),
    }
    for kind, rows in (("light", is_light), ("dark", ~is_light)):
        if not rows.any():
            continue
        for name, values in endpoints.of(together(sums, rows)).items():
            if any(fnmatchcase(name, pattern) for pattern in BY_LIGHT.split()):
                columns[f"{kind}_{name}"] = values
        for name, values in means.items():
            if np.isfinite(values[rows]).any():
                columns[f"{kind}_{name}"] = pd.DataFrame(values[rows]).mean().to_numpy()[None]
    return columns


def _features(measures: Measures, endpoints: Endpoints, whole: Columns) -> Columns:
    """Return the FARM features, in the order of the published table."""
    unit, uses = endpoints.unit, measures.zone_uses

    def starting(prefix: str) -> Columns:
        return {name: values for name, values in whole.items() if name.startswith(prefix)}

    features = starting(f"distance_{unit}_") | starting("time_s_")
    features |= endpoints.by_zone("sharp_turns", uses["sharp_turns"][None])
    features |= starting("mean_speed_") | starting("max_speed_") | starting("crossings_")
    for name, seconds in endpoints.by_zone("heading_s", uses["sectors_s"].T).items():
        features |= {f"{name}_{way}": seconds[at : at + 1] for at, way in enumerate(SECTORS)}
    return features
