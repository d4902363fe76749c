"""A batch's output folder, in which a recording is either whole and current, or absent.

batch.json     says that this is a batch's folder, and lists the results of the last analysis
recordings/    one for each video that is done
superseded/    recordings of other settings or of videos that changed, and the last results
.partial/      work in progress, which each run clears
"""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from zfd.batch.jobs import Job, Outcome
from zfd.core.errors import ZfdError
from zfd.core.files import read_versioned, write_json
from zfd.store.folders import claim_folder

FORMAT_VERSION = 1
BATCH_FILE, DONE_FILE = "batch.json", "batch-job.json"
RECORDINGS, SUPERSEDED, PARTIAL = "recordings", "superseded", ".partial"


class _Contents(msgspec.Struct, frozen=True):
    results: list[str]
    format_version: int = FORMAT_VERSION


class _Done(msgspec.Struct, frozen=True):
    video: str
    digest: str
    notes: tuple[str, ...]
    format_version: int = FORMAT_VERSION


@contextmanager
def claimed(out: Path) -> Iterator[None]:
    """Keep a new or empty folder, or an earlier batch's, for this run alone."""
    lock = claim_folder(out, "another zfd batch is working in it")
    try:
        if (out / BATCH_FILE).exists():
            _contents(out)
        elif any(not path.name.startswith(f".{BATCH_FILE}") for path in out.iterdir()):
            raise ZfdError(f"{out} holds other things than a batch; give a new folder with --out")
        else:
            write_json(out / BATCH_FILE, _Contents([]))
        shutil.rmtree(out / PARTIAL, ignore_errors=True)
        for name in (RECORDINGS, PARTIAL):
            (out / name).mkdir(exist_ok=True)
        try:
            yield
        finally:
            shutil.rmtree(out / PARTIAL, ignore_errors=True)
    finally:
        os.close(lock)


@contextmanager
def workplace(out: Path) -> Iterator[Path]:
    """Give a folder that no other job uses, not even a stray one of an earlier run."""
    place = out / PARTIAL / uuid.uuid4().hex
    place.mkdir()
    try:
        yield place
    finally:
        shutil.rmtree(place, ignore_errors=True)


def recording_of(out: Path, job: Job) -> Path:
    """Return where a video's recording is once it is done."""
    return out / RECORDINGS / job.name


def keep_recording(out: Path, job: Job, made: Path, notes: tuple[str, ...]) -> None:
    """Put a finished recording in its place, in one step."""
    write_json(made / DONE_FILE, _Done(job.label, job.digest, notes))
    made.rename(recording_of(out, job))


def finished(out: Path, job: Job) -> Outcome | None:
    """Return a job's outcome if its recording is in place."""
    done = _done(recording_of(out, job))
    return Outcome(notes=done.notes) if done and done.digest == job.digest else None


def sort_recordings(out: Path, jobs: list[Job]) -> int:
    """Set aside the recordings that are not of these jobs, and fetch back those that are.

    Return how many were set aside. None is deleted, since a user may have corrected it.
    """
    aside, places = out / SUPERSEDED, {job.digest: recording_of(out, job) for job in jobs}
    moved = set()
    for recording in [path for path in (out / RECORDINGS).iterdir() if path.is_dir()]:
        done = _done(recording)
        if done is None or places.get(done.digest) != recording:
            aside.mkdir(exist_ok=True)
            moved.add(recording.rename(aside / f"{recording.name}-{uuid.uuid4().hex[:8]}"))
    for recording in sorted(aside.iterdir()) if aside.exists() else ():
        done = _done(recording)
        if done and done.digest in places and not places[done.digest].exists():
            recording.rename(places[done.digest])
            moved.discard(recording)
    return len(moved)


def replace_results(out: Path, made: Path) -> None:
    """Put the files of a new analysis in the place of the last one's, which are set aside."""
    new = sorted(path.name for path in made.iterdir())
    names = {*_contents(out).results, *new}
    write_json(out / BATCH_FILE, _Contents(sorted(names)))
    if old := [path for path in out.iterdir() if path.name in names]:
        earlier = out / SUPERSEDED / "results"
        shutil.rmtree(earlier, ignore_errors=True)
        earlier.mkdir(parents=True)
        for path in old:
            path.rename(earlier / path.name)
    for name in new:
        (made / name).rename(out / name)
    write_json(out / BATCH_FILE, _Contents(new))


def _contents(out: Path) -> _Contents:
    return read_versioned(out / BATCH_FILE, "batch", FORMAT_VERSION, _Contents)


def _done(recording: Path) -> _Done | None:
    with suppress(ZfdError):
        return read_versioned(recording / DONE_FILE, "recording", FORMAT_VERSION, _Done)
    return None
