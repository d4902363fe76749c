"""Running jobs on this machine's cores.

Each job is a fork of a process that has loaded the tracker, so it starts at once, and a video that
crashes its decoder takes no other with it.
"""

import gc
import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Generator
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path

import cv2

from zfd.batch.jobs import Job, Outcome, Tracking
from zfd.batch.tracking import track
from zfd.service.children import give_way
from zfd.service.preparing import warm_up

News = Generator[tuple[Job, float | Outcome], None, None]
"""The share of a job that is done, or its outcome. Closing it ends the jobs that are left."""


def usable_cores() -> int:
    """Return the number of cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_on_cores(jobs: list[Job], tracking: Tracking, out: Path, most: int | None) -> News:
    """Track `most` videos at a time, the largest first, so that the cores finish together."""
    cv2.setNumThreads(0)  # no pool of threads to lose in a fork
    warm_up(identity=False)
    gc.freeze()
    context, cores = multiprocessing.get_context("fork"), usable_cores()
    waiting, one_core = (
        sorted(jobs, key=lambda job: job.size),
        min(len(jobs), most or cores) >= cores,
    )
    running: dict[Connection, tuple[Job, BaseProcess]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < (most or cores):
                job, (ours, theirs) = waiting.pop(), context.Pipe(duplex=False)
                process = context.Process(target=_work, args=(job, tracking, out, one_core, theirs))
                with theirs:
                    process.start()
                running[ours] = job, process
            for pipe in wait(list(running)):
                assert isinstance(pipe, Connection)
                job, worker = running[pipe]
                news = _hear(pipe, worker)
                if isinstance(news, Outcome):
                    worker.join()
                    pipe.close()
                    del running[pipe]
                yield job, news
    finally:
        for _, worker in running.values():
            worker.kill()
            worker.join()


def _hear(pipe: Connection, worker: BaseProcess) -> float | Outcome:
    try:
        return pipe.recv()
    except EOFError:
        worker.join()
        hint = "; if memory ran out, lower --jobs" * (worker.exitcode == -signal.SIGKILL)
        return Outcome(f"its tracker died (status {worker.exitcode}){hint}")


def _work(job: Job, tracking: Tracking, out: Path, one_core: bool, pipe: Connection) -> None:
    os.setsid()  # the terminal's Ctrl-C is for the parent, which then ends its children
    parent = multiprocessing.parent_process()
    assert parent

    def end_with_parent() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    give_way(0)
    try:
        pipe.send(track(job, tracking, out, one_core, pipe.send))
    except Exception as fault:
        pipe.send(
            Outcome(f"zfd failed on it: {traceback.format_exception_only(fault)[-1].strip()}")
        )
