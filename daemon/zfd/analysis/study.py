"""`zfd analyze`: many inputs to one set of tables and a report."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from msgspec import structs

from zfd.analysis.results import Result, analyse_input, cautions
from zfd.analysis.settings import Settings
from zfd.analysis.tables import Tables
from zfd.core.errors import ZfdError
from zfd.formats.inputs import open_inputs
from zfd.formats.tables.results import write_results
from zfd.formats.tracked import Tracked

if TYPE_CHECKING:
    from zfd.reports.page import Section
    from zfd.statistics.groups import Groups

MAX_INPUTS = 20_000
DECIMALS = 6


@dataclass(frozen=True)
class Study:
    """The tables of all inputs together, each input's own result, and what to beware of."""

    settings: Settings
    results: list[Result]
    tables: Tables
    cautions: list[str]


def measure_study(
    inputs: Iterable[Path | str],
    settings: Settings | None = None,
) -> Study:
    """Measure recordings and traces, and write nothing."""
    settings = settings or Settings()
    results: list[Result] = []
    for tracked in _opened(inputs, settings):
        if len(results) == MAX_INPUTS:
            raise ZfdError(f"one analysis takes at most {MAX_INPUTS:,} inputs")
        results.append(analyse_input(tracked, settings))
    if not results:
        raise ZfdError("there is nothing to analyse")
    parts = zip(*(result.tables for result in results), strict=True)
    return Study(settings, results, Tables(*map(_joined, parts)), cautions(results))


def analyse(
    inputs: Iterable[Path | str],
    out: Path,
    settings: Settings | None = None,
    groups: Path | None = None,
) -> Study:
    """Write the tables, figures and report.html into a folder; with `groups`, statistics too."""
    from zfd.analysis.report.sections import study_sections
    from zfd.reports.page import write_report

    listed = None
    if groups:
        from zfd.statistics.groups import read_groups

        listed = read_groups(groups)
    study = measure_study(inputs, settings)
    compared: list[Section] = []
    if listed:
        study, compared = _compared(study, listed, out)
    for name, table in study.tables._asdict().items():
        if len(table):
            write_results(table, out / f"{name}.csv")
    _paths(study.results).to_parquet(out / "paths.parquet", compression="zstd", index=False)
    title = study.results[0].name if len(study.results) == 1 else f"{len(study.results)} inputs"
    write_report(out, f"Behaviour in {title}", study_sections(study, compared))
    return study


def _opened(inputs: Iterable[Path | str], settings: Settings) -> Iterator[Tracked]:
    for tracked in open_inputs(map(Path, inputs), settings.layout, settings.fps, settings.width_cm):
        if settings.px_per_cm and not tracked.in_cm:
            layout = structs.replace(tracked.layout, px_per_cm=settings.px_per_cm)
            tracked = replace(tracked, layout=layout)
        yield tracked


def _joined(parts: tuple[pd.DataFrame, ...]) -> pd.DataFrame:
    return pd.concat([part for part in parts if len(part)] or parts, ignore_index=True).round(
        DECIMALS
    )


def _compared(study: Study, listed: "Groups", out: Path) -> tuple[Study, list["Section"]]:
    """Add each fish's group to the summary, and write the statistics."""
    from zfd.statistics.comparison import compare
    from zfd.statistics.report import write_comparison

    summary, phases = study.tables.summary.copy(), study.tables.phases
    comparison = compare(summary, study.tables.bins, listed, phases=phases if len(phases) else None)
    placing = listed.place(summary)
    if any(placing.tanks):
        summary.insert(3, "tank", placing.tanks)
    summary.insert(3, "group", placing.groups)
    tables, said = study.tables._replace(summary=summary), study.cautions + comparison.warnings
    return replace(study, tables=tables, cautions=said), write_comparison(comparison, out)


def _paths(results: list[Result]) -> pd.DataFrame:
    names = [name for result in results for name in result.tables.features["name"]]
    lengths = [len(r.path_s) for r in results for _ in range(r.path_px.shape[2])]
    x_px, y_px = np.concatenate([r.path_px.transpose(0, 2, 1).reshape(2, -1) for r in results], 1)
    return pd.DataFrame(
        {
            "name": pd.Series(names).astype("category").repeat(lengths).array,
            "time_s": np.concatenate([np.tile(r.path_s, r.path_px.shape[2]) for r in results]),
            "x_px": x_px,
            "y_px": y_px,
        }
    )
