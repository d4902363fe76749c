"""The sections of report.html."""

from fnmatch import filter as matching
from typing import TYPE_CHECKING

import pandas as pd

from zfd.analysis.assays import PROTOCOLS
from zfd.analysis.report import figures
from zfd.analysis.report.methods import methods
from zfd.reports.page import Section, Table

if TYPE_CHECKING:
    from zfd.analysis.study import Study

WHO = ["input", "arena", "fish", "group"]
MOST_PLATES = 12


def study_sections(study: "Study", compared: list[Section]) -> list[Section]:
    """Return the report; `compared` is the statistics, which follow the results."""
    summary = study.tables.summary
    text = "summary.csv has every endpoint; the tables here hold the leading ones."
    leading = _columns(summary, [*WHO, "duration_s", "missing_s", *_patterns(study, "endpoints")])
    sections = [
        Section("Results", text, table=_table(summary[leading]), warnings=study.cautions),
        Section(
            "Traces and heatmaps",
            "A colour for each fish's path. In a heatmap, yellow is where most time was spent.",
            dict(figures.place_figures(study.results)),
        ),
        _zones(summary),
        _courses(study),
        _phases(study),
        _plates(study),
        _quality(study),
        Section("Methods", methods(study.results, study.settings)),
    ]
    return [*filter(None, sections), *compared]


def _patterns(study: "Study", kind: str) -> list[str]:
    kinds = dict.fromkeys((result.assay, result.unit) for result in study.results)
    return [p for assay, u in kinds for p in getattr(PROTOCOLS[assay], kind).format(u=u).split()]


def _columns(table: pd.DataFrame, patterns: list[str]) -> list[str]:
    return list(dict.fromkeys(c for pattern in patterns for c in matching(table.columns, pattern)))


def _table(frame: pd.DataFrame) -> Table:
    return Table(list(frame.columns), frame.to_numpy(object).tolist())


def _zones(summary: pd.DataFrame) -> Section | None:
    if not (columns := _columns(summary, ["time_s_*"])):
        return None
    return Section(
        "Zones",
        "A dot for each fish, and a bar at their mean.",
        {"zones": figures.zone_figure(summary)},
        _table(summary[_columns(summary, WHO) + columns + _columns(summary, ["crossings_*"])]),
    )


def _courses(study: "Study") -> Section:
    bins, timings = study.tables.bins, [result.timing for result in study.results]
    columns = [c for c in _columns(bins, _patterns(study, "courses")) if bins[c].notna().any()]
    if bins["bin"].max() < 2 or not columns:
        return Section(
            "Time courses", "The inputs fill one bin; choose a shorter --bin to see any."
        )
    schedules = {
        tuple(round((p.start_s - t.zero_s) / study.settings.bin_s) for p in t.phases)
        for t in timings
    }
    shared = timings[0] if len(schedules) == 1 else None
    figure = figures.course_figure(bins, columns, study.settings.bin_s, shared)
    many = len(study.tables.summary) > figures.MOST_LINES
    text = "The mean, with " + ("the middle half of the fish." if many else "a line for each fish.")
    text += " Dark phases are shaded." * bool(shared and shared.phases)
    return Section("Time courses", text, {"time-courses": figure})


def _phases(study: "Study") -> Section | None:
    phases = study.tables.phases
    if not len(phases):
        return None
    wanted = ["start_s", "end_s", "distance_??", "response_*", "sleep_*", "waking_*"]
    means = phases.groupby(["input", "phase"], sort=False)[_columns(phases, wanted)].mean()
    text = "The mean of the fish in each phase. phases.csv has each fish."
    return Section("Light and dark", text, table=_table(means.reset_index()))


def _plates(study: "Study") -> Section | None:
    plates = [result for result in study.results if len(result.layout.arenas) > 1][:MOST_PLATES]
    drawn = {
        f"arenas-{number}-{result.name}": figures.plate_figure(
            result, "sleep_s" if result.assay == "sleep" else f"distance_{result.unit}"
        )
        for number, result in enumerate(plates, 1)
    }
    return Section("Arenas", "An arena with no fish is white.", drawn) if drawn else None


def _quality(study: "Study") -> Section:
    rows = []
    for result in study.results:
        sums = result.tables.summary.groupby("arena", sort=False)[["missing_s", "duration_s"]].sum()
        tracked = {arena.arena: arena for arena in result.quality}
        for arena, missing_s, duration_s in sums.itertuples():
            own = tracked.get(arena)
            more = (100 * own.merged_share, own.disturbed_s, own.blind_s) if own else (None,) * 3
            problems = "; ".join(own.problems) if own else ""
            rows.append([result.name, arena, 100 * (1 - missing_s / duration_s), *more, problems])
    columns = ["input", "arena", "seen_%", "overlapping_%", "disturbed_s", "blind_s", "problems"]
    rows.sort(key=lambda row: (not row[-1], row[2]))
    text = "The worst come first. Other tools' files say only when a fish was seen."
    return Section("Tracking quality", text, table=Table(columns, rows))
