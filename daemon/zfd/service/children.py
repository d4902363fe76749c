"""Child processes that cannot outlive their parent: each ends when its standard input does."""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from typing import Any, TypeVar

import msgspec

SOCKET_PATH_BYTES = 100
KEEP_FREED_FRAMES = {
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
}
"""glibc otherwise hands each frame's memory back to the kernel, and faults it in again."""

Job = TypeVar("Job")


def start_child(
    module: str,
    job: object,
    *arguments: str,
    **options: Any,
) -> subprocess.Popen[bytes]:
    """Run a module. The job goes over standard input, since it may hold a password."""
    # In its own session it does not get the terminal's Ctrl-C, and is stopped in order.
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.PIPE,
        bufsize=0,
        env=KEEP_FREED_FRAMES | os.environ,
        start_new_session=True,
        **options,
    )
    assert process.stdin
    with suppress(BrokenPipeError):  # it has died already, which its parent will notice
        process.stdin.write(msgspec.json.encode(job) + b"\n")
    return process


def stop_child(process: subprocess.Popen[bytes], grace_s: float = 0) -> None:
    """Ask a child to end, and kill it if it has not after a while."""
    assert process.stdin
    process.stdin.close()
    with suppress(subprocess.TimeoutExpired):
        process.wait(grace_s)
    process.kill()
    process.wait()


def take_job(kind: type[Job], grace_s: float = 0) -> tuple[Job, threading.Event]:
    """In a child, return its job and an event that is set `grace_s` before it is ended."""
    job, stop = msgspec.json.decode(sys.stdin.buffer.readline(), type=kind), threading.Event()

    def await_stop() -> None:
        os.read(sys.stdin.fileno(), 1)
        stop.set()
        time.sleep(grace_s)
        os._exit(1)

    threading.Thread(target=await_stop, daemon=True).start()
    return job, stop


def give_way(niceness: int) -> None:
    """Let trackers have the processor first. At 19, run only when nothing else would."""
    os.nice(niceness)
    if sys.platform == "linux":
        with suppress(OSError):
            os.sched_setscheduler(
                0, os.SCHED_IDLE if niceness >= 19 else os.SCHED_BATCH, os.sched_param(0)
            )


class SocketFolder:
    """A private folder whose path is short enough for the name of a socket."""

    def __init__(self) -> None:
        short = len(os.fsencode(tempfile.gettempdir())) + 30 < SOCKET_PATH_BYTES
        self.path = tempfile.mkdtemp(prefix="zfd-", dir=None if short else "/tmp")

    def endpoint(self, name: str) -> str:
        """Return an address in it."""
        return f"ipc://{self.path}/{name}"

    def close(self) -> None:
        """Remove it. Connections that are already made go on working."""
        shutil.rmtree(self.path, ignore_errors=True)
