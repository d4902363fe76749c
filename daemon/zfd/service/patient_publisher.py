"""The public socket of a replay, which, unlike a camera, can wait for its subscribers."""

import threading
import time
from typing import Any

import zmq

from zfd.bus.messages import Message, topic
from zfd.bus.publisher import Publisher

JOIN_S = 0.6
"""A waiting subscriber tries to connect every 0.1 to 0.2 s, and must then send its topics."""
RETRY_MS = 100
DRAIN_MS = 30_000


class PatientPublisher(Publisher):
    """Loses no message to a subscriber that was started first or that lags, until `stop` is set."""

    def __init__(self, endpoint: str, stop: threading.Event) -> None:
        super().__init__(endpoint)
        self._stop, self._joined_s = stop, time.monotonic() + JOIN_S
        self._socket.setsockopt(zmq.XPUB_NODROP, True)
        self._socket.setsockopt(zmq.SNDTIMEO, RETRY_MS)

    def await_subscribers(self) -> None:
        """Return once those that were waiting have had time to join."""
        self._stop.wait(self._joined_s - time.monotonic())

    def send(self, kind: str, tank: str, /, **fields: Any) -> Message:
        """Publish a message as soon as every subscriber has room for it."""
        while True:
            try:
                return super().send(kind, tank, **fields)
            except zmq.Again:
                self._counts[topic(kind, tank)] -= 1
                self._socket.setsockopt(zmq.XPUB_NODROP, not self._stop.is_set())

    def close(self) -> None:
        """Let subscribers take what is queued for them, and unbind."""
        if not self._stop.is_set():
            self._socket.setsockopt(zmq.LINGER, DRAIN_MS)
        super().close()
