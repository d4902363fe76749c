"""Each fish's endpoints over time, from the bins table."""

from dataclasses import dataclass

import pandas as pd

from zfd.statistics import samples
from zfd.statistics.groups import KEYS, key_column

UNEVEN = 0.05
"""A bin that differs from the usual length by this share ends a recording; its totals mislead."""


@dataclass(frozen=True)
class Courses:
    """For each endpoint, a row a fish of the sample and a column a bin, named by its start_s."""

    endpoints: dict[str, pd.DataFrame]
    bin_s: float
    dark_s: list[tuple[float, float]]
    """The spans of darkness, if every input had the same."""


def time_courses(
    bins: pd.DataFrame | None,
    phases: pd.DataFrame | None,
    sample: samples.Sample,
    patterns: tuple[str, ...],
    least_seen: float,
) -> Courses | None:
    """Keep the whole bins in which a fish was seen, or return None if that leaves no course."""
    if bins is None:
        return None
    fish = sample.fish.drop_duplicates(list(KEYS), keep=False)
    keys = pd.MultiIndex.from_arrays([key_column(bins, key) for key in KEYS])
    owners = pd.MultiIndex.from_frame(fish[list(KEYS)]).get_indexer(keys)
    start_s = samples.number_column(bins, "start_s")
    length_s = samples.number_column(bins, "end_s") - start_s
    bin_s = _usual(length_s[start_s < start_s.max()])
    whole = (owners >= 0) & ((length_s - bin_s).abs() < UNEVEN * bin_s)
    kept = whole & ~(samples.seen_share(bins, length_s) < least_seen)
    if start_s[kept].nunique() < 2:
        return None
    # Inputs may start their bins a little apart, so each bin goes to its nearest step.
    start_s = start_s[whole].min() + ((start_s - start_s[whole].min()) / bin_s).round() * bin_s
    values = samples.numeric(bins, samples.matching(samples.endpoint_columns(bins), patterns))[kept]
    wide = values.groupby([fish.index[owners[kept]], start_s[kept]]).mean().unstack()
    times = sorted(start_s[whole].unique())
    return Courses(
        {c: wide[c].reindex(sample.fish.index, columns=times) for c in values if values[c].count()},
        bin_s,
        [] if phases is None else _darkness(phases, bin_s),
    )


def _usual(lengths_s: pd.Series) -> float:
    return lengths_s.round(3).mode().max()


def _darkness(phases: pd.DataFrame, bin_s: float) -> list[tuple[float, float]]:
    names = pd.Series(key_column(phases, "phase"), phases.index, str)
    spans_s = pd.DataFrame({c: samples.number_column(phases, c) for c in ("start_s", "end_s")})
    dark = spans_s[names.str.startswith("dark")].groupby(names)
    if (dark["start_s"].max() - dark["start_s"].min() > bin_s).any():
        return []
    return list(dark.median().dropna().itertuples(index=False, name=None))
