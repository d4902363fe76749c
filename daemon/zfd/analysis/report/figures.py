"""The figures of a report: places, zone times, time courses and plate maps."""

import math
from collections.abc import Iterator

import cv2
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from zfd.analysis.results import Result
from zfd.analysis.timing import Timing
from zfd.core.arrays import Array
from zfd.core.words import spoken_seconds, time_unit
from zfd.layouts.geometry import layout_turn
from zfd.layouts.model import Arena, Layout, Region, Zone
from zfd.reports.page import COLOURS, axis_label, new_figure
from zfd.reports.places import HEAT_CELLS, HEAT_COLOURS, draw_heatmap, draw_trace

LARGE_INPUTS = 6
"""Up to this many inputs get a figure each; more share sheets."""
SHEET_COLUMNS, SHEET_ROWS = 3, 4
WIDTH_IN, TITLE_IN = 10.5, 0.28
JOINED_S = 0.5
"""Positions further apart in time than this say nothing of the way between them."""
MOST_LINES, MOST_POINTS, MOST_LABELS = 40, 400, 24
KEY = {"fontsize": 8, "handlelength": 1, "columnspacing": 1}
INK, PALE = "#1c2733", "#aab4be"


def place_figures(results: list[Result]) -> Iterator[tuple[str, Figure]]:
    """Yield each input's trace beside its heatmap."""
    if len(results) <= LARGE_INPUTS:
        for number, result in enumerate(results, 1):
            yield f"places-{number}-{result.name}", _sheet([result], 1)
        return
    size = SHEET_COLUMNS * SHEET_ROWS
    for first in range(0, len(results), size):
        yield f"places-{first // size + 1}", _sheet(results[first : first + size], SHEET_COLUMNS)


def _sheet(results: list[Result], columns: int) -> Figure:
    """The axes are placed by hand: a layout engine would take longer than the drawing."""
    rows, panel_in = math.ceil(len(results) / columns), WIDTH_IN / columns / 2
    shape = max(np.divide(*np.ptp(_view(result), axis=0)[::-1]) for result in results)
    row_in = panel_in * min(shape, 1.5) + TITLE_IN
    figure = Figure((WIDTH_IN, rows * row_in))
    for index, result in enumerate(results):
        row, column = divmod(index, columns)
        bottom, height = 1 - (row + 1) / rows, (1 - TITLE_IN / row_in) / rows
        trace, heat = (
            figure.add_axes(((column + side) / columns, bottom, 0.48 / columns, height))
            for side in (0.005, 0.495)
        )
        label = result.name if len(result.name) <= 40 else f"…{result.name[-39:]}"
        figure.text((column + 0.01) / columns, bottom + height * 1.01, label, va="bottom")
        x, y = result.path_px
        draw_trace(trace, x, y, result.duration_s / len(x) <= JOINED_S)
        if columns == 1 and 1 < x.shape[1] <= len(COLOURS) and len(result.layout.arenas) == 1:
            names = result.tables.summary["fish"]
            figure.legend(trace.lines, names, loc=(0.3, bottom + height), ncols=len(names), **KEY)
        cells = HEAT_CELLS * min(math.isqrt(len(result.layout.arenas)), 4)
        draw_heatmap(heat, x, y, result.layout.size_px, cells)
        for axes in (trace, heat):
            _draw_ground(axes, result, labelled=columns == 1 and axes is trace)
    return figure


def _outlines(layout: Layout, regions: list[Region]) -> list[Array]:
    """Return closed outlines in the picture's pixels."""
    back = cv2.invertAffineTransform(layout_turn(layout))
    corners = (np.array(region.outline()) for region in regions)
    return [np.vstack([each, each[:1]]) @ back[:, :2].T + back[:, 2] for each in corners]


def _view(result: Result) -> Array:
    """Return the corners of a box around the arenas and all positions."""
    points = np.vstack(
        [*_outlines(result.layout, list(result.layout.arenas)), result.path_px.reshape(2, -1).T]
    )
    low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    return np.array([low, high]) + np.array([[-0.02], [0.02]]) * (high - low).max()


def _draw_ground(axes: Axes, result: Result, labelled: bool) -> None:
    layout = result.layout
    assert layout.size_px
    if result.scene is not None:
        extent = -0.5, layout.size_px[0] - 0.5, layout.size_px[1] - 0.5, -0.5
        axes.imshow(result.scene, "gray", vmin=-170, vmax=255, extent=extent, zorder=-1)
    zones = [zone for arena in layout.arenas for zone in arena.zones]
    outlines = _outlines(layout, [*layout.arenas, *zones])
    axes.add_collection(LineCollection(outlines, colors=INK, linewidths=0.5), autolim=False)
    named: list[Arena | Zone] = [*(layout.arenas if len(layout.arenas) > 1 else ()), *zones]
    if labelled and len(named) <= MOST_LABELS:
        for region, outline in zip(named, outlines[len(outlines) - len(named) :], strict=True):
            corner = outline[outline.sum(axis=1).argmin()]
            plate = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 1}
            axes.annotate(
                region.name,
                corner,
                (3, -3),
                textcoords="offset points",
                va="top",
                size=8,
                bbox=plate,
            )
    (left, top), (right, bottom) = _view(result)
    axes.set(xlim=(left, right), ylim=(bottom, top))


def zone_figure(summary: pd.DataFrame) -> Figure:
    """Show each fish's share of its seen time in each zone."""
    times_s = summary.filter(regex="^time_s_").iloc[:, :MOST_LINES]
    shares = 100 * times_s.div(
        (summary["duration_s"] - summary["missing_s"]).where(lambda s: s > 0), axis=0
    )
    figure = new_figure(min(2.5 + 0.7 * shares.shape[1], WIDTH_IN))
    axes, places = figure.add_subplot(), np.arange(shares.shape[1])
    axes.bar(places, shares.mean(), 0.7, color=PALE, alpha=0.6)
    spread = np.linspace(-0.25, 0.25, len(shares) + 2)[1:-1, None] + places
    axes.plot(spread.ravel(), shares.to_numpy().ravel(), "o", ms=3, alpha=0.7, mew=0)
    names = [column.removeprefix("time_s_") for column in shares]
    axes.set_xticks(places, names, rotation=90 * (max(map(len, names)) > 8 or len(names) > 12))
    axes.set(ylabel="Time in zone (% of time seen)", ylim=(0, None))
    return figure


def course_figure(
    bins: pd.DataFrame, columns: list[str], bin_s: float, timing: Timing | None
) -> Figure:
    """Show endpoints over time. `timing` has the phases, if all inputs share them."""
    pooled = math.ceil(bins["start_s"].nunique() / MOST_POINTS)
    # The totals of a shorter last bin would look like a change of behaviour.
    bins = bins[bins["duration_s"] >= 0.99 * bins["duration_s"].max()]
    slots = (bins["bin"] - 1) // pooled
    means = bins.groupby([slots.rename("slot"), "input", "arena", "fish"], sort=False)
    times_s = (bins["start_s"] + bins["duration_s"] / 2).groupby(slots).mean()
    unit, unit_s = time_unit(times_s.abs().max() + bin_s)
    figure = new_figure(WIDTH_IN, 0.6 + 2.0 * len(columns))
    panels = figure.subplots(len(columns), sharex=True, squeeze=False)[:, 0]
    for axes, column in zip(panels, columns, strict=True):
        values = means[column].mean().unstack("slot").reindex(columns=times_s.index).T
        times = times_s.to_numpy() / unit_s
        if values.shape[1] > MOST_LINES:
            low, high = values.quantile([0.25, 0.75], axis=1).to_numpy()
            axes.fill_between(times, low, high, color=COLOURS[0], alpha=0.25, linewidth=0)
        else:
            axes.plot(times, values.to_numpy(), color=PALE, linewidth=0.7)
        axes.plot(
            times, values.mean(axis=1), color=COLOURS[0], marker="o" * (len(times) < 40), ms=4
        )
        for phase in timing.phases if timing else ():
            if timing and not phase.is_light:
                span = (
                    (time_s - timing.zero_s) / unit_s for time_s in (phase.start_s, phase.end_s)
                )
                axes.axvspan(*span, color=INK, alpha=0.1, linewidth=0)
        axes.set_ylabel(axis_label(column))
        axes.set_ylim(min(axes.get_ylim()[0], 0), None)
    panels[0].set_title(f"In bins of {spoken_seconds(bin_s)}", loc="left", size=10)
    panels[-1].set_xlabel(f"Time ({unit})")
    return figure


def plate_figure(result: Result, column: str) -> Figure:
    """Colour each arena by an endpoint, which shows an edge effect or a bad row at a glance."""
    values = result.tables.summary.groupby("arena")[column].mean()
    arenas, figure = result.layout.arenas, new_figure(7, 4.6)
    axes, outlines = figure.add_subplot(), _outlines(result.layout, list(arenas))
    shown = values.reindex([arena.name for arena in arenas]).to_numpy()
    wells = PolyCollection(outlines, array=shown, cmap=HEAT_COLOURS, edgecolors=PALE)
    axes.add_collection(wells)
    for arena, outline in zip(arenas, outlines, strict=True) if len(arenas) <= 96 else ():
        plate = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 0.5}
        x, y = outline[:-1].mean(axis=0)
        axes.text(x, y, arena.name, size=6, ha="center", va="center", bbox=plate)
    axes.set(aspect="equal", title=result.name)
    axes.invert_yaxis()
    axes.set_axis_off()
    figure.colorbar(wells, label=axis_label(column), shrink=0.7)
    return figure
