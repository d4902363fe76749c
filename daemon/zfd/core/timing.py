"""How frames are sampled, and how time is read when it is unknown or follows a silence."""

NOMINAL_FPS = 25.0
"""Paces the tracker and drawn video when frames have no time. It never reaches a result."""

SAMPLES = 21
"""Frames to calibrate from: enough for a median that swimming fish leave no mark on."""

STALL_S = 1.0
STALL_INTERVALS = 5.0
"""A wait between frames is a gap when it exceeds both this time and this many usual intervals."""


def clock_s(frame: int, time_s: float | None) -> float:
    """Return a frame's time, or a nominal one for images with no frame rate."""
    return frame / NOMINAL_FPS if time_s is None else time_s
