"""A whole batch: track what is not done yet, and analyse all that is."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from zfd.batch import folder
from zfd.batch.cluster import cancel_jobs
from zfd.batch.cores import News
from zfd.batch.jobs import Job, Outcome
from zfd.core.errors import ZfdError

if TYPE_CHECKING:
    from zfd.analysis.settings import Settings
    from zfd.analysis.study import Study

VIDEOS_FILE = "videos.csv"


class Resumed(NamedTuple):
    """The outcomes of the jobs that earlier runs did, and how many recordings were set aside."""

    outcomes: dict[Job, Outcome]
    superseded: int


def resume(jobs: list[Job], out: Path) -> Resumed:
    """Take up a claimed folder from where earlier runs left it."""
    cancel_jobs(out)
    superseded = folder.sort_recordings(out, jobs)
    return Resumed({job: done for job in jobs if (done := folder.finished(out, job))}, superseded)


def track_all(news: News, show: Callable[[Job, float | Outcome], None]) -> dict[Job, Outcome]:
    """Follow jobs to their ends."""
    outcomes = {}
    with closing(news):
        for job, each in news:
            show(job, each)
            if isinstance(each, Outcome):
                outcomes[job] = each
    return outcomes


def analyse_all(
    outcomes: dict[Job, Outcome], out: Path, settings: "Settings", groups: Path | None
) -> "Study | None":
    """Write the results of the videos that were tracked, and the list of all videos.

    A recording that cannot be analysed gets its error in `outcomes`, and is left out.
    """
    from zfd.analysis.study import analyse, measure_study

    def recordings() -> dict[Job, Path]:
        return {
            job: folder.recording_of(out, job) for job, each in outcomes.items() if not each.error
        }

    def attempt() -> "Study | None":
        with folder.workplace(out) as made:
            inputs = list(recordings().values())
            study = analyse(inputs, made, settings, groups) if inputs else None
            _list_videos(outcomes, made / VIDEOS_FILE)
            folder.replace_results(out, made)
        return study

    for job in recordings():
        if folder.finished(out, job) is None:
            outcomes[job] = Outcome("its recording was changed or removed while the batch ran")
    try:
        return attempt()
    except ZfdError:
        faults, tried = {}, recordings()
        for job, recording in tried.items():
            try:
                measure_study([recording], settings)
            except ZfdError as error:
                faults[job] = Outcome(str(error))
        if len(faults) in (0, len(tried)):
            raise
    outcomes |= faults
    return attempt()


def _list_videos(outcomes: dict[Job, Outcome], path: Path) -> None:
    import pandas as pd

    from zfd.formats.tables.results import write_results

    rows = [
        (
            job.label,
            job.name,
            "failed" if each.error else "done",
            each.error or "; ".join(each.notes),
        )
        for job, each in outcomes.items()
    ]
    write_results(pd.DataFrame(rows, columns=["video", "input", "status", "message"]), path)
