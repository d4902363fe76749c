"""Each fish's endpoints over time, from the bins table."""

from dataclasses import dataclass

import pandas as pd

from zfd.statistics import samples
from zfd.statistics.groups import KEYS, key_column

WHOLE = 0.95
"""A bin shorter than this share of the usual is the end of a recording, and its totals are low."""


@dataclass(frozen=True)
class Courses:
    """For each endpoint, a row a fish of the sample and a column a bin, named by its start_s."""

    endpoints: dict[str, pd.DataFrame]
    bin_s: float
    dark: pd.Series
    """Whether each bin was dark for most fish; empty where the table does not say."""


def time_courses(
    bins: pd.DataFrame, sample: samples.Sample, patterns: tuple[str, ...], least_seen: float
) -> Courses | None:
    """Keep the whole bins in which a fish was seen, or return None if that leaves no course."""
    fish = sample.fish.drop_duplicates(list(KEYS), keep=False)
    keys = pd.MultiIndex.from_arrays([key_column(bins, key) for key in KEYS])
    owners = pd.MultiIndex.from_frame(fish[list(KEYS)]).get_indexer(keys)
    start_s = samples.number_column(bins, "start_s")
    length_s = samples.number_column(bins, "end_s") - start_s
    if "bin" in bins:  # inputs timed from a light change start their bins at other times
        start_s = start_s.groupby(bins["bin"]).transform("median")
    bin_s = length_s.quantile(0.75, interpolation="higher")
    unseen = samples.seen_share(bins, length_s) < least_seen
    kept = (owners >= 0) & (length_s >= WHOLE * bin_s) & ~unseen
    if start_s[kept].nunique() < 2:
        return None
    columns = samples.matching(samples.endpoint_columns(bins), patterns)
    values = samples.numeric(bins, [c for c in columns if "latency" not in c])[kept]
    wide = values.groupby([fish.index[owners[kept]], start_s[kept]]).mean().unstack()
    times = sorted(start_s[(owners >= 0) & (length_s >= WHOLE * bin_s)].unique())
    dark = samples.number_column(bins, "dark_s") / length_s
    return Courses(
        {c: wide[c].reindex(sample.fish.index, columns=times) for c in values if values[c].count()},
        bin_s,
        dark.groupby(start_s).mean().dropna() > 0.5,
    )
