"""A process that loads the tracker once and forks the service's children.

A child then starts in milliseconds, and shares about 100 MB with the rest. The nursery has no
threads and no ZeroMQ sockets, so forking it is safe, and its children do not need it afterwards.
"""

import gc
import importlib
import os
import signal
import socket
import subprocess
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path

import msgspec

from zfd.service.children import KEEP_FREED_FRAMES
from zfd.service.heartbeats import HEART_VARIABLE

ANSWER_S = 5.0
LOADING_S = 300.0
"""It may be compiling the tracker."""
RETRY_S = 5.0


class Nursery:
    """The supervisor's end. It starts the process again whenever that has died or hung."""

    def __init__(self) -> None:
        self._ready, self._started_s = False, 0.0
        self._start()

    def is_ready(self) -> bool:
        """Say whether `fork` can be called."""
        waited_s = time.monotonic() - self._started_s
        if self._process.poll() is not None or (not self._ready and waited_s > LOADING_S):
            if not self._ready and waited_s < RETRY_S:
                return False
            self.close()
            self._start()
        if not self._ready:
            self._socket.settimeout(0)
            with suppress(OSError):
                self._ready = bool(self._socket.recv(1))
        return self._ready

    def fork(
        self, name: str, module: str, arguments: tuple[str, ...], descriptors: list[int]
    ) -> int | None:
        """Run a module's `main`; return its process id, or None on failure.

        The descriptors are its input, its heart, and any more, whose numbers join its arguments.
        """
        self._socket.settimeout(ANSWER_S)
        try:
            socket.send_fds(
                self._socket, [msgspec.json.encode([name, module, *arguments])], descriptors
            )
            return int(self._socket.recv(32))
        except (OSError, ValueError):
            self.close()
            return None

    def close(self) -> None:
        """End the process."""
        self._socket.close()
        self._process.kill()
        self._process.wait()

    def _start(self) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "zfd.facility.nursery"], stdin=theirs.fileno(),
                env=KEEP_FREED_FRAMES | os.environ, start_new_session=True,
            )  # fmt: skip
        self._ready, self._started_s = False, time.monotonic()


def _become(
    name: str, module: str, arguments: list[str], stdin: int, heart: int, *more: int
) -> None:
    try:
        os.dup2(stdin, 0)
        os.close(stdin)
        os.setsid()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        with suppress(OSError):  # so that `top` and `pgrep` tell the children apart
            Path("/proc/self/comm").write_text(name, errors="replace")
        os.environ[HEART_VARIABLE], sys.argv[1:] = str(heart), [*arguments, *map(str, more)]
        importlib.import_module(module).main()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


def main() -> None:
    """Serve the socket that is standard input, until it closes."""
    import cv2

    from zfd.service.preparing import warm_up

    cv2.setNumThreads(0)  # no pool of threads to lose in a fork; the tanks fill the cores anyway
    importlib.import_module("zfd.facility.tank_process")
    warm_up()
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    supervisor = socket.socket(fileno=0)
    with suppress(ConnectionError):
        supervisor.send(b".")
        while (received := socket.recv_fds(supervisor, 4096, 3))[0]:
            name, module, *arguments = msgspec.json.decode(received[0])
            if (pid := os.fork()) == 0:
                supervisor.detach()
                _become(name, module, arguments, *received[1])
            for descriptor in received[1]:
                os.close(descriptor)
            supervisor.send(str(pid).encode())


if __name__ == "__main__":
    main()
