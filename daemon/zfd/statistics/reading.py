"""Reading back what `zfd analyze` wrote."""

from pathlib import Path

import pandas as pd

from zfd.core.errors import ZfdError
from zfd.formats.tables.results import read_results
from zfd.statistics.samples import LABELS


def read_analysis(path: Path) -> tuple[pd.DataFrame, pd.DataFrame | None, pd.DataFrame | None]:
    """Return a summary, given as a file or its folder, and the bins and phases beside it."""
    path = path / "summary.csv" if path.is_dir() else path
    summary = read_results(path, LABELS)
    if "start_s" in summary or "x_px" in summary:
        raise ZfdError(f"{path} has many rows a fish; give the summary.csv of zfd analyze")
    bins, phases = (
        read_results(other, LABELS) if other.is_file() else None
        for other in map(path.with_name, ("bins.csv", "phases.csv"))
    )
    return summary, bins, phases
