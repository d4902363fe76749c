"""A child that is started again whenever it dies or hangs."""

import logging
import os
import signal
import time
from contextlib import suppress

import msgspec

from zfd.facility.nursery import Nursery

HUNG_S = 15.0
START_S = 60.0
STOP_S = 5.0
BACK_OFF_S = 0.25, 30.0
STEADY_S = 1.0
"""A child that has run for this long was not failing at its start, so its back-off ends."""

log = logging.getLogger("zfd")


class Supervised:
    """`beat` is the last line that the running child wrote, and `failure` how the last one ended.

    The child lives as long as the pipe that it beats on is open, and ends when its input is closed.
    """

    def __init__(
        self, label: str, module: str, job: object, *arguments: str, lent: tuple[int, ...] = ()
    ) -> None:
        """The child gets the descriptors that are `lent`, after its arguments."""
        self._lent = lent
        self.label, self.job, self._module, self._arguments = label, job, module, arguments
        self.beat: bytes | None = None
        self.failure: str | None = None
        self.restarts = 0
        self.pid: int | None = None
        self._input: int | None = None
        self._beats, self._unread, self._unsent = -1, b"", b""
        self._deadline_s = self._due_s = self._started_s = self._wait_s = 0.0

    def start_if_due(self, nursery: Nursery) -> bool:
        """Start it, unless it runs or is backing off; say whether it was started."""
        if self.pid or time.monotonic() < self._due_s or not nursery.is_ready():
            return False
        (stdin, self._input), (self._beats, heart) = os.pipe(), os.pipe()
        for end in (self._input, self._beats, heart):
            os.set_blocking(end, False)
        self._unsent = msgspec.json.encode(self.job) + b"\n"
        self._send_job()
        descriptors = [stdin, heart, *self._lent]
        self.pid = nursery.fork(f"zfd {self.label}", self._module, self._arguments, descriptors)
        os.close(stdin)
        os.close(heart)
        self._unread, self._started_s = b"", time.monotonic()
        self._deadline_s = self._started_s + START_S
        if self.pid is None:
            self._clear_away("could not be started")
        return self.pid is not None

    def ask_to_stop(self) -> None:
        """Let it finish in its own time; `watch` then clears it away."""
        if self._input is not None:
            os.close(self._input)
            self._input, self._deadline_s = None, time.monotonic() + STOP_S

    def watch(self) -> None:
        """Take its beats, and clear it away if it has ended or hung."""
        if self.pid is None:
            return
        self._send_job()
        with suppress(BlockingIOError):
            if not (written := os.read(self._beats, 1 << 16)):
                self._clear_away("died")
                return
            *lines, self._unread = (self._unread + written).split(b"\n")
            if lines and self._input is not None:
                self.beat, self._deadline_s = lines[-1], time.monotonic() + HUNG_S
        if time.monotonic() > self._deadline_s:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
            self._clear_away("hung")

    def _send_job(self) -> None:
        """A long job does not fit the pipe at once."""
        if self._unsent and self._input is not None:
            with suppress(BlockingIOError, BrokenPipeError):
                self._unsent = self._unsent[os.write(self._input, self._unsent) :]

    def _clear_away(self, how: str) -> None:
        unasked, now_s = self._input is not None, time.monotonic()
        steady = self.beat is not None and now_s - self._started_s > STEADY_S
        self.ask_to_stop()
        os.close(self._beats)
        self.pid = self.beat = None
        if unasked:
            self._wait_s = (
                BACK_OFF_S[0]
                if steady
                else min(max(2 * self._wait_s, BACK_OFF_S[0]), BACK_OFF_S[1])
            )
            self._due_s, self.failure = now_s + self._wait_s, f"its process {how}"
            self.restarts += 1
            log.warning("%s: %s; starting it again in %g s", self.label, self.failure, self._wait_s)
