"""Compiling the analysis ahead of its first use."""

import numpy as np

from zfd.analysis.measuring import measure
from zfd.analysis.settings import Settings
from zfd.core.trace import Trace
from zfd.formats.placing import place_traces
from zfd.layouts.fitting import LayoutChoice


def warm_up() -> None:
    """Measure a moment of two named fish, which loads every kernel."""
    frames = np.arange(10)
    places = np.add.outer(frames, [10.0, 20.0])
    trace = Trace(
        name="", tool="", frames=frames, times_s=None, x=places, y=places, animals=("a", "b")
    )
    for tracked in place_traces([trace], LayoutChoice(), 10.0):
        measure(tracked, Settings())
