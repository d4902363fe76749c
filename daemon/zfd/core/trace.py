"""The positions in another tool's file: what every reader gives and every writer takes."""

from dataclasses import dataclass
from typing import Literal

from zfd.core.arrays import Array


@dataclass(frozen=True, kw_only=True)
class Trace:
    """One trial, in the file's own coordinates.

    `frames` and `times_s` have shape (samples,) and rise; `times_s` is None where the file has no
    clock. `x` and `y` have shape (samples, animals), with NaN for an animal that was not seen.
    """

    name: str
    """The file's stem, and its sheet or member if it holds several trials."""
    tool: str
    frames: Array
    times_s: Array | None
    x: Array
    y: Array
    animals: tuple[str | None, ...]
    """Each animal's name, if the file gives it one."""
    unit: Literal["px", "cm"] = "px"
    y_up: bool = False
    arena: str | None = None
    size_px: tuple[int, int] | None = None
    px_per_cm: float | None = None
    body_length: float | None = None
    notes: tuple[str, ...] = ()
    """What a methods section must say about how the file was read; first, what a position is."""
    passed_over: tuple[str, ...] = ()
    """Files beside this one, and like it, in which no positions were recognised."""
