"""Running jobs on a Slurm cluster, through submitit."""

import getpass
import hashlib
import importlib.util
import io
import os
import re
import shutil
import signal
import subprocess
import time
from contextlib import redirect_stderr, suppress
from pathlib import Path
from typing import Any

from zfd.batch import folder
from zfd.batch.cores import News
from zfd.batch.jobs import Job, Outcome, Tracking
from zfd.batch.tracking import track
from zfd.core.errors import ZfdError
from zfd.core.extras import install_command

LOGS = "slurm"
ARRAY_JOBS = 1000
"""Slurm's usual limit on the size of a job array."""
LOOK_S = 0.5
ASK_S = 2.0, 30.0
"""The queue is asked this often at first, and later, to spare a shared controller."""
LAG_S = 10.0
"""How long a shared file system may take to show a job's result."""
OWN_OPTIONS = ("array", "error", "job-name", "nodes", "ntasks", "output")


def sbatch_options(texts: list[str]) -> dict[str, str | bool]:
    """Check that jobs can be submitted from here, and read options such as partition=short."""
    if importlib.util.find_spec("submitit") is None:
        raise ZfdError(f"--slurm needs submitit; run: {install_command('slurm')}")
    if not shutil.which("sbatch"):
        raise ZfdError("--slurm needs sbatch, which is not on the PATH; run it on a login node")
    options: dict[str, str | bool] = {}
    for text in texts:
        match = re.fullmatch(r"(?:--)?([a-z][a-z-]+)(?:=([^\n\r]+))?", text)
        if not match:
            raise ZfdError(f"--sbatch {text!r}: write one of sbatch's options, as partition=short")
        if match[1] in OWN_OPTIONS:
            raise ZfdError(f"--sbatch {match[1]}: zfd sets this itself")
        options[match[1]] = match[2] or True
    return options


def cancel_jobs(out: Path) -> None:
    """Cancel the jobs that were submitted for this folder, by this run or one that was killed."""
    if (out / LOGS).is_dir() and shutil.which("scancel"):
        _slurm("scancel", out)


def run_on_cluster(
    jobs: list[Job], tracking: Tracking, out: Path, most: int | None, options: dict[str, str | bool]
) -> News:
    """Submit a job for each video, of which `most` run at a time, and wait for them."""
    import submitit

    if "%" in str(out):
        raise ZfdError(f"{out}: Slurm reads a % in the path of its logs as a pattern")
    # Job numbers start again on another cluster, and an old result must not pass for a new one.
    executor = submitit.SlurmExecutor(out / LOGS / str(time.time_ns()))
    executor.update_parameters(
        job_name=_job_name(out), time=None, array_parallelism=most or ARRAY_JOBS, wckey=None,
        stderr_to_stdout=True, use_srun=False, additional_parameters=options,
    )  # fmt: skip
    try:
        for first in range(0, len(jobs), ARRAY_JOBS):
            some = jobs[first : first + ARRAY_JOBS]
            try:
                with redirect_stderr(io.StringIO()) as said:  # submitit echoes sbatch
                    submitted = executor.map_array(lambda job: _work(job, tracking, out), some)
            except submitit.core.utils.FailedJobError as error:
                reason = " ".join(said.getvalue().split()) or error
                raise ZfdError(f"Slurm refused the jobs: {reason}") from None
            yield from _await(dict(zip(some, submitted, strict=True)), out)
    finally:
        cancel_jobs(out)


def _await(submitted: dict[Job, Any], out: Path) -> News:
    """Watch the queue itself: submitit asks the accounts database, which a cluster may lack."""
    gone_s: dict[Job, float] = {}
    start_s = ask_s = time.monotonic()
    while submitted:
        time.sleep(LOOK_S)
        now_s = time.monotonic()
        if now_s >= ask_s:
            ask_s = now_s + min(ASK_S[0] + (now_s - start_s) / 20, ASK_S[1])
            queue = _slurm("squeue", out, "--noheader", "--array", "--format=%i %r")
            if queue.returncode == 0:  # a busy controller may answer the next time
                reasons = dict(line.partition(" ")[::2] for line in queue.stdout.splitlines())
                if barred := {"PartitionTimeLimit", "PartitionConfig"} & set(reasons.values()):
                    raise ZfdError(f"Slurm will never start the jobs ({min(barred)}); see --sbatch")
                left = [job for job, task in submitted.items() if task.job_id not in reasons]
                gone_s = {job: gone_s.get(job, now_s) for job in left}
        for job, task in list(submitted.items()):
            if task.paths.result_pickle.exists() or now_s > gone_s.get(job, now_s) + LAG_S:
                yield job, _outcome(job, submitted.pop(job), out)


def _outcome(job: Job, task: Any, out: Path) -> Outcome:
    if task.paths.result_pickle.exists():
        with suppress(RuntimeError):  # the job's own exception, which its log has
            return task.result()
    died = f"its job ended early, perhaps out of time or memory; see {task.paths.stdout}"
    return folder.finished(out, job) or Outcome(died)


def _work(job: Job, tracking: Tracking, out: Path) -> Outcome:
    # submitit would sit out a cancellation, and give up 90 s before the time limit.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(signal.SIGUSR2, signal.SIG_IGN)
    return track(job, tracking, out, one_core=os.environ.get("SLURM_CPUS_PER_TASK", "1") == "1")


def _job_name(out: Path) -> str:
    return f"zfd-{hashlib.sha256(os.fsencode(out.resolve())).hexdigest()[:12]}"


def _slurm(command: str, out: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    """Run a command on this user's jobs for this folder."""
    own = f"--user={getpass.getuser()}", f"--name={_job_name(out)}"
    return subprocess.run([command, *own, *arguments], capture_output=True, text=True, check=False)
