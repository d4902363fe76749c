"""A comparison's files, and its sections of a report."""

from pathlib import Path

import numpy as np
import pandas as pd

from zfd.core.words import some
from zfd.formats.tables.results import write_results
from zfd.reports.page import Section, Table
from zfd.statistics import plots
from zfd.statistics.comparison import Comparison
from zfd.statistics.inference import ALPHA
from zfd.statistics.nearness import LEAST_UNITS, OVERALL
from zfd.statistics.prism import write_prism
from zfd.statistics.samples import matching

MOST_PANELS = 48
MOST_COURSES = 8
FIRST_COURSES = ("distance_??", "activity_share", "freezing_s", "time_s_*")
SLEEP_STUDY_S = 3 * 3600
"""In a course this long, sleep is drawn first."""
TESTS = {
    "welch": "Welch's one-way ANOVA, and pairs by the Games–Howell test",
    "anova": "one-way ANOVA, and pairs by Tukey's test",
    "kruskal": "the Kruskal–Wallis test, and pairs by Dunn's test",
}


def write_comparison(comparison: Comparison, folder: Path) -> list[Section]:
    """Write the tables and prism/ into a folder, and return the sections for its report."""
    sample = comparison.sample
    tables = {
        "tests": comparison.tests,
        "pairs": comparison.pairs,
        "group_means": comparison.means,
        "nearness": comparison.nearness,
        "left_out": sample.left_out if len(sample.left_out) else None,
    }
    for name, table in tables.items():
        if table is not None:
            write_results(table, folder / f"{name}.csv")
    write_prism(comparison, folder / "prism")
    parts = _groups, _tests, _animals, _pairs, _nearness, _courses, _methods
    return [section for part in parts if (section := part(comparison))]


def findings(comparison: Comparison) -> list[str]:
    """Say the result in a few sentences."""
    sample, tests = comparison.sample, comparison.tests
    sizes = ", ".join(
        f"{group} ({fish} fish" + f" in {units} tank{'s' * (units > 1)}" * sample.pooled + ")"
        for group, fish, units in _sizes(comparison)
    )
    left_out = f" Left out: {len(sample.left_out)}." * (len(sample.left_out) > 0)
    return [f"Groups: {sizes}.{left_out}", _differences(tests), *_recoveries(comparison)]


def _differences(tests: pd.DataFrame) -> str:
    if not (tested := tests["p"].count()):
        return "No endpoint could be tested."
    differ = tests[tests["p_holm"] < ALPHA].sort_values("p")["endpoint"]
    names = f": {some(differ)}" if len(differ) else ""
    return (
        f"The groups differ in {len(differ)} of {tested} endpoints (corrected p < {ALPHA}){names}."
    )


def _recoveries(comparison: Comparison) -> list[str]:
    if comparison.poles is None or comparison.nearness is None:
        return []
    healthy, sick = comparison.poles
    overall = comparison.nearness[comparison.nearness["endpoint"] == OVERALL].set_index("group")
    lines = []
    for group in (group for group in comparison.sample.groups if group not in comparison.poles):
        if group not in overall.index:
            lines.append(
                f"{group} has no overall place: a group needs {LEAST_UNITS} samples that vary."
            )
        elif pd.isna((row := overall.loc[group]).recovery):
            lines.append(
                f"{group} has no overall place: {healthy} and {sick} do not clearly differ."
            )
        else:
            verdict = {"healthy": f"nearer to {healthy}", "sick": f"nearer to {sick}"}
            lines.append(
                f"{group} lies {row.recovery:.0%} of the way from {sick} to {healthy} "
                f"(95% interval {row.recovery_low:.0%} to {row.recovery_high:.0%}): "
                f"{verdict.get(row.nearer, 'not clearly nearer to either')}."
            )
    return lines


def _sizes(comparison: Comparison) -> list[tuple[str, int, int]]:
    by_group = comparison.sample.fish.groupby("group")["unit"]
    fish, units = by_group.size(), by_group.nunique()
    return [(group, int(fish[group]), int(units[group])) for group in comparison.sample.groups]


def _groups(comparison: Comparison) -> Section:
    sample = comparison.sample
    text = "Fish that shared a tank are not independent, so each tank's mean is one sample."
    text = text if sample.pooled else "Each fish is one sample."
    if len(sample.left_out):
        text += f" left_out.csv lists the {len(sample.left_out)} left out, each with its reason."
    table = Table(["group", "fish", "samples (n)"], _sizes(comparison))
    return Section("Groups", text, table=table, warnings=comparison.warnings)


def _tests(comparison: Comparison) -> Section:
    rows = [
        (
            *(row.endpoint, row.n, plots.TEST_NAMES.get(row.test), row.p, row.p_holm),
            _with_interval(row.eta2, row.eta2_low, row.eta2_high),
            *(row.anova_p, row.welch_p, row.kruskal_p, row.note),
        )
        for row in _by_evidence(comparison).itertuples()
    ]
    columns = ["endpoint", "n", "test", "p", "corrected p", "η² (95% interval)"]
    columns += ["ANOVA p", "Welch p", "Kruskal–Wallis p", "note"]
    return Section("Tests", _differences(comparison.tests), table=Table(columns, rows))


def _animals(comparison: Comparison) -> Section:
    telling = comparison.values.nunique() > 1
    ranked = [endpoint for endpoint in _by_evidence(comparison)["endpoint"] if telling[endpoint]]
    text = "Each dot is a fish" + ", and each diamond a tank's mean" * comparison.sample.pooled
    text += ". Lines give the mean of the n samples and its 95% interval. Every p is corrected."
    text += " An open dot is a latency that never ended." * bool(comparison.never.any(axis=None))
    if len(ranked) > MOST_PANELS:
        text += f" These are the {MOST_PANELS} endpoints of least p; zfd compare --endpoint"
        text += " draws any other."
    shown = [endpoint for endpoint in comparison.values if endpoint in ranked[:MOST_PANELS]]
    figures = enumerate(plots.animals_figures(comparison, shown), start=1)
    return Section("Every animal", text, {f"groups-{number}": f for number, f in figures})


def _pairs(comparison: Comparison) -> Section | None:
    if comparison.pairs.empty:
        return None
    rows = [
        (
            *(row.endpoint, row.group, row.versus, row.difference),
            _with_interval(row.hedges_g, row.hedges_g_low, row.hedges_g_high),
            *(row.p, row.p_corrected, row.tukey_p),
        )
        for row in comparison.pairs.sort_values("p", kind="stable").itertuples()
    ]
    columns = ["endpoint", "group", "versus", "difference", "Hedges' g (95% interval)"]
    text = "Each p allows for the number of pairs, and the corrected p for the endpoints as well."
    return Section(
        "Pairs of groups", text, table=Table([*columns, "p", "corrected p", "Tukey p"], rows)
    )


def _nearness(comparison: Comparison) -> Section | None:
    if comparison.poles is None or comparison.nearness is None:
        return None
    placed = comparison.nearness.dropna(subset="recovery")
    figures = {}
    if len(placed):
        shown = [OVERALL, *_by_evidence(comparison)["endpoint"][:MOST_PANELS]]
        rows = placed[placed["endpoint"].isin(shown)]
        figures["nearness"] = plots.nearness_figure(
            rows, comparison.sample.groups, *comparison.poles
        )
    text = " ".join(_recoveries(comparison))
    text += " An endpoint is shown only if the healthy and the sick group differ in it. The"
    text += " distances, in standard deviations, also show a group that is unlike both."
    table = Table(list(placed), placed.to_numpy().tolist()) if len(placed) else None
    return Section("Nearness to the healthy group", text, figures, table)


def _courses(comparison: Comparison) -> Section | None:
    if not (courses := comparison.courses):
        return None
    telling = [e for e, t in courses.endpoints.items() if t.max(axis=None) > t.min(axis=None)]
    is_long = any(np.ptp(t.columns) >= SLEEP_STUDY_S for t in courses.endpoints.values())
    is_long |= bool(courses.dark_s)
    first = [
        e for like in ("sleep_s",) * is_long + FIRST_COURSES for e in matching(telling, (like,))
    ]
    figures = {
        f"course-{number}-{endpoint}": plots.course_figure(courses, comparison.sample, endpoint)
        for number, endpoint in enumerate(list(dict.fromkeys(first + telling))[:MOST_COURSES], 1)
    }
    text = "Each group's mean and its standard error, from whole bins in which the fish was seen."
    text += " Grey is darkness." * bool(courses.dark_s)
    text += " zfd compare --endpoint draws any other endpoint." * (len(telling) > len(figures))
    return Section("Groups over time", text, figures)


def _methods(comparison: Comparison) -> Section:
    choices, tests = comparison.choices, comparison.tests
    unit = "the mean of the fish that shared a tank" if comparison.sample.pooled else "the fish"
    text = f"The unit of analysis was {unit}. Fish seen for under {choices.least_seen:.0%} of the"
    text += f" time were left out. Groups were compared by {TESTS[choices.test]}."
    if comparison.never.any(axis=None):
        text += " A latency that never ended was set to the time observed."
    for test in TESTS:
        if test != choices.test and len(flat := tests["endpoint"][tests["test"] == test]):
            text += f" For lack of spread, {some(flat)} took {TESTS[test]}."
    text += f" Tests were two-sided, and corrected for {tests['p'].count()} endpoints by Holm's"
    text += " method (pairs by Bonferroni's). Intervals of η² and Hedges' g come from the"
    text += " noncentral F and t distributions."
    if comparison.poles:
        text += " Recovery is (treated − sick) / (healthy − sick), with Fieller's interval; overall"
        text += " it is the projection onto the line between the standardised sick and healthy"
        text += " means, corrected for sampling noise, with a jackknife variance."
    return Section("Statistical methods", text)


def _by_evidence(comparison: Comparison) -> pd.DataFrame:
    return comparison.tests.sort_values("p", kind="stable")


def _with_interval(value: float, low: float, high: float) -> str:
    return "" if pd.isna(value) else f"{value:.2f} ({low:.2f} to {high:.2f})"
