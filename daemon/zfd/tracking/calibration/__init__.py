"""Samples of the footage to all that the tracker must know before its first frame."""

from zfd.tracking.calibration.calibrating import Calibration, calibrate

__all__ = ["Calibration", "calibrate"]
