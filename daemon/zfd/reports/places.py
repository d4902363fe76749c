"""Where fish went, drawn on axes in a picture's pixels. Positions are evenly spaced in time."""

import cv2
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from zfd.core.arrays import Array
from zfd.reports.page import COLOURS

HEAT_CELLS = 120
"""Along the longer side, for one arena."""
BLUR_CELLS = 1.5
HEAT_COLOURS = "viridis"
VECTOR_POINTS = 20_000
"""A trace of more points is a picture within its SVG, which an editor can still open."""


def draw_trace(axes: Axes, x: Array, y: Array, joined: bool = True) -> None:
    """Draw one path, or a column for each fish. NaN breaks the line; dots need no `joined`."""
    x, y = (axis.reshape(len(axis), -1) for axis in (x, y))
    style = {"linewidth": 0.6} if joined else {"linestyle": "", "marker": ",", "alpha": 0.5}
    for first, colour in enumerate(COLOURS[: x.shape[1]]):
        own = (
            np.pad(a[:, first :: len(COLOURS)], ((0, 1), (0, 0)), constant_values=np.nan)
            for a in (x, y)
        )
        axes.plot(
            *(a.T.ravel() for a in own), color=colour, rasterized=x.size > VECTOR_POINTS, **style
        )
    _as_picture(axes)


def draw_heatmap(
    axes: Axes, x: Array, y: Array, size_px: tuple[int, int] | None = None, cells: int = HEAT_CELLS
) -> None:
    """Colour each place by the square root of the time spent there, so that paths show too."""
    seen = np.isfinite(x + y)
    if seen.any():
        x, y = x[seen], y[seen]
        low = np.zeros(2) if size_px else np.array([x.min(), y.min()]) - 1
        high = np.array(size_px or (x.max() + 1, y.max() + 1))
        shape = np.ceil(cells * (high - low) / (high - low).max()).astype(int)
        heat = np.histogram2d(y, x, shape[::-1], [(low[1], high[1]), (low[0], high[0])])[0]
        heat = np.sqrt(cv2.GaussianBlur(heat, (0, 0), BLUR_CELLS) / max(heat.sum(), 1))
        heat /= max(heat.max(), 1e-12)
        picture = colormaps[HEAT_COLOURS](heat, alpha=np.minimum(heat * 8, 0.9), bytes=True)
        extent = low[0], high[0], high[1], low[1]
        axes.imshow(picture, extent=extent, interpolation="none")
    _as_picture(axes)


def _as_picture(axes: Axes) -> None:
    axes.set_aspect("equal")
    axes.set_axis_off()
    axes.yaxis.set_inverted(True)
