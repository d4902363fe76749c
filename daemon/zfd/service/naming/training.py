"""Running `zfd retrain` as a child, one at a time."""

import subprocess
import tempfile
import time
from typing import IO, NamedTuple

from zfd.service.children import start_child, stop_child
from zfd.service.naming.identity_wire import IdentityJob

HUNG_S = 6 * 3600.0
"""Far longer than any training, even at idle priority; other tanks are waiting."""


class Outcome(NamedTuple):
    """How a training ended, and the last thing that it said."""

    succeeded: bool
    message: str


class Trainer:
    """Trains for the tanks that ask, in turn."""

    def __init__(self) -> None:
        self._running: tuple[str, subprocess.Popen[bytes], IO[bytes]] | None = None
        self._outcomes: dict[str, Outcome] = {}
        self._deadline_s = 0.0

    def advance(self, job: IdentityJob, wait: bool) -> Outcome | None:
        """Start a tank's training if none is running, and return its outcome once it has one."""
        if self._running is None and job.model not in self._outcomes:
            said = tempfile.TemporaryFile()  # noqa: SIM115
            child = start_child(
                "zfd.cli.child", job.live and not wait, *job.training, stdout=said, stderr=said
            )
            self._running = job.model, child, said
            self._deadline_s = time.monotonic() + HUNG_S
        if self._running and not wait and time.monotonic() > self._deadline_s:
            self._running[1].kill()
        if self._running and (wait or self._running[1].poll() is not None):
            model, child, output = self._running
            status = child.wait()
            stop_child(child)
            with output:
                output.seek(0)
                lines = output.read().decode(errors="replace").splitlines() or [""]
            message = f"the trainer was killed by signal {-status}" if status < 0 else lines[-1]
            self._running = None
            self._outcomes[model] = Outcome(status == 0, message.removeprefix("zfd: "))
        return self._outcomes.pop(job.model, None)
