"""Plots of groups: every animal, time courses, and nearness to the healthy group."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from zfd.core.arrays import Array
from zfd.core.words import spoken_seconds, time_unit
from zfd.reports.page import COLOURS, axis_label, new_figure
from zfd.statistics.comparison import Comparison
from zfd.statistics.courses import Courses
from zfd.statistics.inference import ALPHA
from zfd.statistics.samples import Sample

SHEET_IN = 11.0
MOST_BRACKETS = 4
MOST_POINTS = 150
"""Longer courses are drawn as means of several bins; a minute's sleep is too ragged to read."""
TEST_NAMES = {"welch": "Welch", "anova": "ANOVA", "kruskal": "Kruskal–Wallis"}


def p_text(p: float) -> str:
    """Write a p value as journals do."""
    return "p < 0.0001" if p < 1e-4 else f"p = {p:.2g}"


def animals_figures(comparison: Comparison, endpoints: list[str]) -> list[Figure]:
    """Draw a panel an endpoint, on sheets of up to three rows."""
    groups = comparison.sample.groups
    panel_in = min(max(2.7, 0.9 + 0.6 * len(groups)), SHEET_IN)
    across = int(SHEET_IN // panel_in)
    figures = []
    for first in range(0, len(endpoints), 3 * across):
        sheet = endpoints[first : first + 3 * across]
        columns, rows = min(across, len(sheet)), -(-len(sheet) // across)
        figures.append(figure := new_figure(columns * panel_in, rows * 3.2))
        for at, endpoint in enumerate(sheet, start=1):
            _draw_animals(figure.add_subplot(rows, columns, at), comparison, endpoint)
    return figures


def course_figure(courses: Courses, sample: Sample, endpoint: str) -> Figure:
    """Draw each group's mean and standard error over time."""
    figure = new_figure(SHEET_IN, 2.8)
    axes = figure.add_subplot()
    units = sample.unit_means(courses.endpoints[endpoint])
    middles_s = units.columns.to_numpy(float) + courses.bin_s / 2
    unit, unit_s = time_unit(np.ptp(middles_s))
    spans = np.arange(len(middles_s)) // -(-len(middles_s) // MOST_POINTS)
    times = pd.Series(middles_s).groupby(spans).mean() / unit_s
    for at, group in enumerate(sample.groups):
        thinned = units.loc[group].T.groupby(spans).mean()
        mean, sem, colour = thinned.mean(axis=1), thinned.sem(axis=1), _colour(at)
        style = ("-", "--", ":")[at // len(COLOURS) % 3] + "o" * (len(times) <= 20)
        label = f"{_short(group, 30)} (n = {thinned.count(axis=1).max()})"
        axes.plot(times, mean, style, color=colour, ms=3, lw=1.3, label=label)
        axes.fill_between(times, mean - sem, mean + sem, color=colour, alpha=0.2, lw=0)
    for start_s, end_s in courses.dark_s:
        axes.axvspan(start_s / unit_s, end_s / unit_s, color="0.9", zorder=0, lw=0)
    axes.set(xlabel=f"Time ({unit})", ylabel=_short(axis_label(endpoint), 40), xmargin=0.01)
    axes.set_title(f"In bins of {spoken_seconds(courses.bin_s)}", loc="left", size=10)
    lines = axes.get_lines()  # a legend passes over labels that start with an underscore
    labels, columns = [str(line.get_label()) for line in lines], -(-len(lines) // 12)
    figure.legend(lines, labels, loc="outside right center", fontsize=9, ncols=columns)
    return figure


def nearness_figure(rows: pd.DataFrame, groups: list[str], healthy: str, sick: str) -> Figure:
    """Draw each recovery with its interval, between the sick and the healthy group."""
    endpoints, treated = list(dict.fromkeys(rows["endpoint"])), dict.fromkeys(rows["group"])
    figure = new_figure(7.5, min(1.3 + len(endpoints) * (0.15 + 0.1 * len(treated)), 20))
    axes = figure.add_subplot()
    lines = []
    for at, group in enumerate(treated):
        own, colour = rows[rows["group"] == group], _colour(groups.index(group))
        y = own["endpoint"].map(endpoints.index) + 0.7 * ((at + 0.5) / len(treated) - 0.5)
        axes.hlines(y, own["recovery_low"], own["recovery_high"], color=colour)
        lines += axes.plot(own["recovery"], y, "o", color=colour, ms=5)
    for x in (0, 1):
        axes.axvline(x, color="0.6", lw=1, zorder=0)
    axes.set_yticks(range(len(endpoints)), endpoints, fontsize=9)
    axes.set_xticks([0, 0.5, 1], [f"0\n{_short(sick, 20)}", "0.5", f"1\n{_short(healthy, 20)}"])
    reach = min(rows["recovery"].min(), 0) - 0.6, max(rows["recovery"].max(), 1) + 0.6
    axes.set(xlim=reach, ylim=(len(endpoints) - 0.4, -0.6), xlabel="Recovery")
    figure.legend(lines, [_short(g, 30) for g in treated], loc="outside right upper", fontsize=9)
    return figure


def _draw_animals(axes: Axes, comparison: Comparison, endpoint: str) -> None:
    sample, values = comparison.sample, comparison.values[endpoint]
    means = comparison.means[comparison.means["endpoint"] == endpoint]
    x, colours = _swarm(values, sample.fish["group"], sample.groups)
    fill = np.where(comparison.never[endpoint], "none", colours)
    size, alpha = (9, 0.4) if sample.pooled else (16, 0.75)
    axes.scatter(x, values, size, facecolors=fill, edgecolors=colours, lw=0.7, alpha=alpha)
    if sample.pooled:
        units = comparison.units[endpoint].reset_index()
        x, colours = _swarm(units[endpoint], units["group"], sample.groups)
        axes.scatter(x, units[endpoint], 30, colours, marker="D", edgecolors="k", lw=0.6)
    places = np.arange(len(means))
    axes.hlines(means["mean"], places - 0.3, places + 0.3, color="k", lw=1.5)
    # The interval of two or three tanks can be far wider than the data, which sets the scale.
    low, high = values.min(), values.max()
    step = (high - low or abs(high) or 1) * 0.09
    axes.vlines(places, means["mean_low"], means["mean_high"], color="k", lw=1)
    pairs = comparison.pairs
    pairs = pairs[(pairs["endpoint"] == endpoint) & (pairs["p_corrected"] < ALPHA)]
    for pair in pairs.itertuples() if len(pairs) <= MOST_BRACKETS else ():
        high += 1.3 * step
        ends = [sample.groups.index(name) for name in (pair.versus, pair.group)]
        axes.plot(np.repeat(ends, 2), high - np.array([1, 0, 0, 1]) * step / 4, "k", lw=0.8)
        axes.text(sum(ends) / 2, high, p_text(pair.p_corrected), size=7, ha="center", va="bottom")
    slanted = max(len(word) for group in sample.groups for word in group.split() or [""]) > 9
    slanted |= len(places) > 16 or (len(places) > 5 and max(map(len, sample.groups)) > 7)
    labels = [
        f"{_short(group, 24)} ({n})"
        if slanted
        else f"{textwrap.fill(_short(group, 27), 9)}\nn = {n}"
        for group, n in zip(sample.groups, means["n"], strict=True)
    ]
    axes.set_xticks(places, labels, rotation=40 * slanted, rotation_mode="xtick")
    axes.set(xlim=(-0.6, len(places) - 0.4), ylim=(low - step, high + step))
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.tick_params(labelsize=8)
    axes.set_ylabel(_short(axis_label(endpoint), 40), size=9)
    test = comparison.tests.set_index("endpoint").loc[endpoint]
    name = TEST_NAMES.get(test.test)
    title = f"{name}, corrected {p_text(test.p_holm)}" if name else "Not tested"
    axes.set_title(title, size=8, y=1, weight="bold" if test.p_holm < ALPHA else "normal")


def _swarm(values: pd.Series, owners: pd.Series, groups: list[str]) -> tuple[Array, Array]:
    """Return each point's x, which spreads near values side by side, and its colour."""
    rows = (values - values.min()) / (values.max() - values.min() or 1) // 0.04
    neighbours = rows.groupby([owners, rows.fillna(-1)])
    count = neighbours.transform("size")
    offsets = (neighbours.cumcount() - (count - 1) / 2) * np.minimum(0.11, 0.75 / count)
    places = owners.map(groups.index)
    return (places + offsets).to_numpy(), np.array([_colour(place) for place in places])


def _colour(place: int) -> str:
    return COLOURS[place % len(COLOURS)]


def _short(name: str, most: int) -> str:
    return name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"
