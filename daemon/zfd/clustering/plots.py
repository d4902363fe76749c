"""Plots of a clustering: silhouettes, centroids, and a typical fish of each cluster."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from zfd.clustering import methods
from zfd.clustering.model import Fit
from zfd.clustering.search import Search
from zfd.core.arrays import Array
from zfd.reports.page import COLOURS, new_figure
from zfd.reports.places import draw_heatmap, draw_trace

ACROSS = 4
MOST_LINES = 100
SPLIT_COLOURS = {"train": COLOURS[1], "test": COLOURS[0], "new": COLOURS[0]}


def silhouette_figure(searches: list[Search]) -> Figure:
    """Draw each method's mean silhouette against k, with the range over seeds."""
    figure = new_figure(7.5, 3.8)
    axes = figure.add_subplot()
    for found, colour in zip(searches, COLOURS, strict=False):
        table, label = found.silhouettes, f"{methods.TITLES[found.fit.method]}: k = {found.k}"
        mean, low, high = table.mean(axis=1), table.min(axis=1), table.max(axis=1)
        axes.fill_between(table.index, low, high, color=colour, alpha=0.15, lw=0)
        axes.plot(mean, ".-", color=colour, label=label)
        axes.plot(found.k, mean[found.k], "o", color=colour, ms=11, mfc="none")
    axes.set(xlabel="Number of clusters, k", ylabel="Silhouette")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.legend()
    return figure


def centroid_figure(fit: Fit, rows: pd.DataFrame, members: pd.DataFrame) -> Figure:
    """Draw each centroid over its members' scaled and resampled `rows`."""
    figure, panels = _grid(len(fit.centres), 1)
    steps = np.arange(1, methods.LENGTH + 1)
    for cluster, (axes, centre) in enumerate(zip(panels[0], fit.centres, strict=True), start=1):
        own, counts = members[members["cluster"] == cluster], []
        for split, colour in SPLIT_COLOURS.items():
            if len(index := own.index[own["split"] == split]):
                lines = rows.loc[index[:MOST_LINES]].to_numpy().T
                axes.plot(steps, lines, color=colour, lw=0.6, alpha=0.5)
                counts.append(f"{len(index)} {split}")
        axes.plot(steps, centre, color="k", lw=1.5)
        axes.set_title(f"Cluster {cluster}: {', '.join(counts) or 'none'}", size=9)
        axes.set(ylim=(rows.min(axis=None) - 0.2, rows.max(axis=None) + 0.2), xticks=[1, 20, 40])
        axes.tick_params(labelsize=8)
    figure.supxlabel("Resampled feature", size=9)
    figure.supylabel("Scaled value", size=9)
    return figure


def typical_figure(typical: dict[str, tuple[Array, Array]]) -> Figure:
    """Draw a trace above a heatmap for each title, all to one scale."""
    figure, panels = _grid(len(typical), 2)
    for above, below, (title, path) in zip(*panels, typical.items(), strict=True):
        draw_trace(above, *path)
        draw_heatmap(below, *path)
        above.set_title(title, size=9)
    x, y = (np.concatenate([path[axis].ravel() for path in typical.values()]) for axis in (0, 1))
    margin = 0.03 * (np.nanmax(x) - np.nanmin(x)) or 1
    for axes in figure.axes:
        axes.set_xlim(np.nanmin(x) - margin, np.nanmax(x) + margin)
        axes.set_ylim(np.nanmax(y) + margin, np.nanmin(y) - margin)
    return figure


def _grid(count: int, stacked: int) -> tuple[Figure, list[list[Axes]]]:
    """Return a figure with `stacked` panels, one above the other, for each of `count` clusters."""
    columns, rows = min(count, ACROSS), -(-count // ACROSS) * stacked
    figure = new_figure(2.7 * columns + 0.3, 2.2 * rows + 0.3)
    grid = figure.add_gridspec(rows, columns)
    return figure, [
        [
            figure.add_subplot(grid[at // ACROSS * stacked + level, at % ACROSS])
            for at in range(count)
        ]
        for level in range(stacked)
    ]
