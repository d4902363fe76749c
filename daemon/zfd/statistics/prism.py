"""Tables to paste into GraphPad Prism, one endpoint a file."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from zfd.formats.tables.results import write_results
from zfd.reports.page import file_stem
from zfd.statistics.comparison import Comparison


def write_prism(comparison: Comparison, folder: Path) -> None:
    """Write the samples that were tested and, where those are tanks, each fish as well."""
    sample = comparison.sample
    fish = pd.MultiIndex.from_frame(sample.fish[["group", "label"]])
    courses = comparison.courses.endpoints if comparison.courses else {}
    levels = {folder: sample.unit_means}
    if sample.pooled:
        levels[folder / "each_fish"] = lambda values: values.set_axis(fish)
    for place, rows_of in levels.items():
        rows = rows_of(comparison.values)
        blocks = {group: rows.loc[group].reset_index(drop=True) for group in sample.groups}
        for endpoint, stem in _stems(rows).items():
            table = pd.DataFrame({group: block[endpoint] for group, block in blocks.items()})
            write_results(table, place / f"{stem}.csv")
        for endpoint, stem in _stems(courses).items():
            table = _over_time(rows_of(courses[endpoint]), sample.groups)
            write_results(table, place / f"{stem}_over_time.csv")


def _over_time(rows: pd.DataFrame, groups: list[str]) -> pd.DataFrame:
    """Give a row a bin and a block a group; Prism needs blocks of one width, so they are padded."""
    width = rows.index.get_level_values(0).value_counts().max()
    headings, blocks = ["start_s"], [rows.columns.to_numpy(float)[None]]
    for group in groups:
        block = rows.loc[group]
        headings += [f"{group}: {name}" for name in block.index] + [""] * (width - len(block))
        blocks += [block.to_numpy(), np.full((width - len(block), rows.shape[1]), np.nan)]
    return pd.DataFrame(np.concatenate(blocks).T, columns=headings)


def _stems(endpoints: Iterable[str]) -> dict[str, str]:
    """Name the files, which must differ even where letter case does not count."""
    stems: dict[str, str] = {}
    taken: set[str] = set()
    for endpoint in endpoints:
        stem = file_stem(endpoint)
        stems[endpoint] = f"{stem}_{len(stems) + 1}" if stem.lower() in taken else stem
        taken.add(stem.lower())
    return stems
