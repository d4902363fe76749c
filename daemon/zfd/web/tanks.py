"""What the server holds for each tank between requests, and how a route gets at it."""

import threading
import time
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
from fastapi import Depends, HTTPException, Request

from zfd.bus.client import Subscriber
from zfd.bus.messages import Status
from zfd.core.arrays import Grey
from zfd.service.window import glance
from zfd.store.header import HEADER_FILE, SCENE_FILE
from zfd.store.recording import Recording
from zfd.web.footage import Footage
from zfd.web.previews import Previews
from zfd.web.site import Place, Service

SILENT_S = 3.0
"""A status older than this is no longer believed."""
SAMPLE_COUNT, SAMPLE_STEP_S = 12, 0.15
SAMPLES_LAST_S = 120.0


class Tank:
    """`samples` are pictures of a source that no process is recording."""

    def __init__(self, place: Place, served: bool, samples: list[Grey] | None) -> None:
        self.place, self.served, self._samples = place, served, samples
        self.folder = Path(place.folder) if place.folder else None
        self.previews, self.footage = Previews(self.folder), Footage()
        self._heard: tuple[Status, float] | None = None

    def hear(self, status: Status) -> None:
        """Take the service's latest word on this tank."""
        self._heard = status, time.monotonic()

    def status(self) -> Status | None:
        """Return that word, if it is recent."""
        heard = self._heard
        return heard[0] if heard and time.monotonic() - heard[1] < SILENT_S else None

    def is_recorded(self) -> bool:
        """Say whether there is a recording yet."""
        return self.folder is not None and (self.folder / HEADER_FILE).exists()

    def recording(self) -> Recording:
        """Open the recording as it is now."""
        if not (self.folder and self.is_recorded()):
            raise HTTPException(404, f"nothing has been recorded of {self.place.name} yet")
        return Recording(self.folder)

    def scene(self) -> Grey | None:
        """Return the recording's picture of the empty tank."""
        if not (self.folder and self.is_recorded()):
            return None
        scene = cv2.imdecode(np.fromfile(self.folder / SCENE_FILE, np.uint8), cv2.IMREAD_GRAYSCALE)
        return None if scene is None else np.asarray(scene, np.uint8)

    def picture(self) -> Grey:
        """Return a picture to draw a layout on."""
        if self._samples:
            from zfd.service.preparing import first_shown

            return first_shown(self._samples)
        seen = self.folder and glance(self.folder)
        if (picture := seen.pixels if seen else self.scene()) is None:
            raise HTTPException(404, f"no picture has come from {self.place.name} yet")
        return picture

    def samples(self) -> list[Grey]:
        """Return pictures to calibrate from. A live tank's are gathered when first asked for."""
        global _watched
        if self._samples:
            return self._samples
        tank, samples, taken_s = _watched
        if tank is not self or time.monotonic() - taken_s > SAMPLES_LAST_S:
            samples = []
            while len(samples) < SAMPLE_COUNT and self.folder and (seen := glance(self.folder)):
                samples.append(seen.pixels)
                time.sleep(SAMPLE_STEP_S)
            if not samples:
                raise HTTPException(404, "the camera sends no pictures, so nothing can be detected")
            samples = [sample for sample in samples if sample.shape == samples[-1].shape]
            _watched = self, samples, time.monotonic()
        return samples


_watched: tuple[Tank | None, list[Grey], float] = None, [], 0.0
"""Only the tank that was edited last keeps its samples, which are large."""


def follow_statuses(service: Service, tanks: dict[str, Tank]) -> None:
    """Keep the tanks told of their statuses, from a thread."""
    subscriber = Subscriber(service.endpoint, kinds=["status"], keys=service.keys)

    def follow() -> None:
        for name, status in subscriber:
            if name in tanks and isinstance(status, Status):
                tanks[name].hear(status)

    threading.Thread(target=follow, name="statuses", daemon=True).start()


async def _all(request: Request) -> dict[str, Tank]:
    return request.app.state.tanks


AllTanks = Annotated[dict[str, Tank], Depends(_all)]


async def _named(tank: str, tanks: AllTanks) -> Tank:
    if tank not in tanks:
        raise HTTPException(404, f"there is no tank named {tank}")
    return tanks[tank]


NamedTank = Annotated[Tank, Depends(_named)]
