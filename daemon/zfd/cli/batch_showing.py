"""What `zfd batch` prints."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from rich import progress as bars

from zfd.batch.folder import SUPERSEDED
from zfd.batch.jobs import Job, Outcome
from zfd.cli.showing import console, say

if TYPE_CHECKING:
    from zfd.analysis.study import Study


@contextmanager
def progress(
    left: list[Job], done: int, superseded: int, out: Path
) -> Iterator[Callable[[Job, float | Outcome], None]]:
    """Yield a function that prints each outcome and moves a bar, in no thread of its own."""
    if superseded:
        kept = f"they are kept in {out / SUPERSEDED}"
        say(f"{superseded} recording(s) are of other videos or settings; {kept}.", "yellow")
    say(f"Tracking {len(left)} video(s)" + f"; {done} were done before" * (done > 0) + ".")
    shares: dict[Job, float] = {}
    ended: list[Job] = []
    columns = bars.BarColumn(), bars.TaskProgressColumn(), bars.TimeRemainingColumn()
    with bars.Progress(
        *columns,
        console=console,
        auto_refresh=False,
        transient=True,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task("", total=sum(job.size for job in left))

        def show(job: Job, news: float | Outcome) -> None:
            if isinstance(news, Outcome):
                ended.append(job)
                count = f"[{done + len(ended)}/{done + len(left)}]"
                say(f"{count} {job.label}" + f" failed: {news.error}" * bool(news.error))
            share = 1.0 if isinstance(news, Outcome) else news
            bar.update(task, advance=(share - shares.get(job, 0)) * job.size, refresh=True)
            shares[job] = share

        yield show


def show_end(outcomes: dict[Job, Outcome], study: "Study | None", out: Path) -> None:
    """Print what to beware of, what was written, and each video that failed."""
    for job, outcome in outcomes.items():
        for note in outcome.notes:
            say(f"Warning: {job.label}: {note}", "yellow")
    if study:
        for caution in study.cautions:
            say(f"Warning: {caution}", "yellow")
        fish, count = len(study.tables.summary), len(study.results)
        say(f"Analysed {fish} fish in {count} video(s). Wrote {out / 'report.html'}")
    for job, outcome in outcomes.items():
        if outcome.error:
            say(f"Failed: {job.label}: {outcome.error}", "red")
