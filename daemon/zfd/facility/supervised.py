"""A child that is started again whenever it dies or hangs."""

import logging
import os
import subprocess
import time
from contextlib import suppress

from zfd.service.children import start_child, stop_child
from zfd.service.heartbeats import HEART_VARIABLE

HUNG_S = 15.0
START_S = 240.0
"""Before its first beat a child may be compiling the tracker."""
STOP_S = 5.0
BACK_OFF_S = 0.25, 30.0
STEADY_S = 2.0
"""A child that has beaten for this long was not failing at its start, so its back-off ends."""

log = logging.getLogger("zfd")


class Supervised:
    """`beat` is the last line that the running child wrote, and `failure` how the last one
    ended."""

    def __init__(self, label: str, module: str, job: object, *arguments: str) -> None:
        self.label, self.job, self._module, self._arguments = label, job, module, arguments
        self.beat: bytes | None = None
        self.failure: str | None = None
        self.restarts = 0
        self.process: subprocess.Popen[bytes] | None = None
        self._pipe, self._unread = -1, b""
        self._deadline_s = self._due_s = self._first_beat_s = self._wait_s = 0.0
        self._stopping = False

    def is_starting(self) -> bool:
        """Say whether it runs but has not beaten yet."""
        return self.process is not None and self.beat is None and not self._stopping

    def start_if_due(self) -> None:
        """Start it, unless it runs or is backing off."""
        if self.process or time.monotonic() < self._due_s:
            return
        self._pipe, theirs = os.pipe()
        for end in (self._pipe, theirs):
            os.set_blocking(end, False)
        try:
            self.process = start_child(
                self._module, self.job, *self._arguments, variables={HEART_VARIABLE: str(theirs)},
                pass_fds=[theirs],
            )  # fmt: skip
        except OSError as error:
            os.close(self._pipe)
            self._back_off(f"could not start: {error.strerror}")
        finally:
            os.close(theirs)
        self._stopping, self._unread, self._deadline_s = False, b"", time.monotonic() + START_S

    def ask_to_stop(self) -> None:
        """Let it finish in its own time; `watch` then clears it away."""
        if self.process and self.process.stdin and not self._stopping:
            self.process.stdin.close()
            self._stopping, self._deadline_s = True, time.monotonic() + STOP_S

    def watch(self) -> None:
        """Take its beats, and clear it away if it has ended or hung."""
        if self.process is None:
            return
        now_s, status = time.monotonic(), self.process.poll()
        with suppress(BlockingIOError):
            *lines, self._unread = (self._unread + os.read(self._pipe, 1 << 16)).split(b"\n")
            if lines and not self._stopping:
                self._first_beat_s = self._first_beat_s if self.beat else now_s
                self.beat, self._deadline_s = lines[-1], now_s + HUNG_S
        if status is None and now_s < self._deadline_s:
            return
        stop_child(self.process)
        os.close(self._pipe)
        if self.beat and now_s - self._first_beat_s > STEADY_S:
            self._wait_s = 0.0
        self.process = self.beat = None
        if not self._stopping:
            self._back_off("hung" if status is None else f"ended with status {status}")

    def _back_off(self, how: str) -> None:
        self._wait_s = min(max(2 * self._wait_s, BACK_OFF_S[0]), BACK_OFF_S[1])
        self._due_s, self.failure = time.monotonic() + self._wait_s, f"its process {how}"
        self.restarts += 1
        log.warning("%s: %s; starting it again in %g s", self.label, self.failure, self._wait_s)
