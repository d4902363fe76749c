"""The dated pictures that a model is trained on, and the window that rolls over them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from zfd.capture.source import spread
from zfd.core.arrays import Array
from zfd.core.files import read_arrays, write_arrays
from zfd.identity.model import data_file


class Window(NamedTuple):
    """Pictures a fish: those kept from its first day, and the newest."""

    anchors: int
    newest: int


WINDOWS = {"photo": Window(10, 5), "crop": Window(100, 400)}
HELD_BACK_SHARE = 0.2


class Gallery(NamedTuple):
    """Prepared pictures in time order, with each one's fish number and day as datetime64."""

    pictures: Array
    fish: Array
    days: Array

    def take(self, chosen: Array) -> "Gallery":
        """Return some of the pictures."""
        return Gallery(*(column[chosen] for column in self))

    def then(self, later: "Gallery") -> "Gallery":
        """Return these pictures followed by others."""
        return Gallery(*map(np.concatenate, zip(self, later, strict=True)))

    def by_fish(self) -> list[Array]:
        """Return the indices of each fish's pictures."""
        return [np.flatnonzero(self.fish == number) for number in np.unique(self.fish)]

    def latest(self, share: float = HELD_BACK_SHARE) -> Array:
        """Mark each fish's latest pictures: its last day's if it has several, but never all."""
        marked = np.zeros(len(self.fish), bool)
        for own in self.by_fish():
            last_day = self.days[own] == self.days[own[-1]]
            count = min(max(round(share * len(own)), 1), len(own) - 1)
            marked[own] = np.arange(len(own)) >= len(own) - count if last_day.all() else last_day
        return marked

    def thinned(self, most: int) -> "Gallery":
        """Return up to `most` pictures a fish, spread over its time so that they vary."""
        return self.take(np.sort(np.concatenate([o[spread(len(o), most)] for o in self.by_fish()])))

    def rolled(self, new: "Gallery", window: Window) -> "Gallery":
        """Return the anchors and the newest pictures, once `new` has been added."""
        whole, kept = self.then(new.thinned(window.newest) if len(new.fish) else new), []
        for own in whole.by_fish():
            earlier = own[: -window.newest]
            first_day = earlier[whole.days[earlier] == whole.days[own[0]]]
            # Once a window has rolled, the anchors come first, whatever else shares their day.
            rolled_before = len(first_day) <= window.anchors + window.newest
            anchors = first_day[: window.anchors] if rolled_before else first_day
            kept += [anchors[spread(len(anchors), window.anchors)], own[-window.newest :]]
        return whole.take(np.sort(np.concatenate(kept)))


def read_gallery(folder: Path, version: int) -> Gallery:
    """Read what a version was trained on."""
    return Gallery(*read_arrays(data_file(folder, version), Gallery._fields))


def write_gallery(folder: Path, version: int, gallery: Gallery) -> None:
    """Store what a version was trained on."""
    write_arrays(data_file(folder, version), gallery._asdict())
