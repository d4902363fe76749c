"""Reading back what `zfd analyze` wrote."""

from pathlib import Path

import pandas as pd

from zfd.core.errors import ZfdError
from zfd.formats.results import read_results
from zfd.statistics.samples import LABELS


def read_analysis(path: Path) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """Return a summary, given as a file or its folder, and the bins that lie beside it."""
    path = path / "summary.csv" if path.is_dir() else path
    summary = read_results(path, LABELS)
    if {"bin", "start_s"} <= set(summary) or {"frame", "x_px"} <= set(summary):
        raise ZfdError(f"{path} has many rows a fish; give the summary.csv of zfd analyze")
    bins = path.with_name("bins.csv")
    return summary, read_results(bins, LABELS) if bins.is_file() and bins != path else None
