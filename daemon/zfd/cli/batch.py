"""zfd batch"""

import signal
from pathlib import Path
from typing import Annotated

import typer

from zfd.cli import analysis_options, options
from zfd.cli.scale_options import WidthCm
from zfd.core.errors import ZfdError
from zfd.layouts.model import Overrides

INTERRUPTED = 128 + signal.SIGINT


def batch(
    folder: Annotated[Path, typer.Argument(help="A folder of videos, and its subfolders.")],
    out: Annotated[Path, typer.Option(help="A new folder, or an earlier batch's to go on with.")],
    layout: options.LayoutName = None,
    fish: options.Fish = None,
    width_cm: WidthCm = None,
    fps: options.Fps = None,
    duration: options.Duration = None,
    assay: analysis_options.AssayName = None,
    bin: analysis_options.Bin = None,
    groups: analysis_options.Groups = None,
    raw: analysis_options.Raw = False,
    start: analysis_options.Start = None,
    end: analysis_options.End = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, max=1000, help="Videos at a time; one a core by default.")
    ] = None,
    slurm: Annotated[bool, typer.Option("--slurm", help="Track on a Slurm cluster.")] = False,
    sbatch: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="An option for each job: time=2:00:00. Repeatable."),
    ] = None,
    threshold: options.Threshold = None,
    min_area: options.MinArea = None,
    max_area: options.MaxArea = None,
    polarity: options.Polarity = None,
) -> None:
    """Track and analyse a folder of videos. The same command again goes on where it stopped.

    Example: zfd batch videos --layout novel-tank --fish 1 --width-cm 28 --out results
    """
    from zfd.analysis.settings import Settings
    from zfd.batch import cluster, cores, running
    from zfd.batch.folder import claimed
    from zfd.batch.jobs import Tracking, find_jobs
    from zfd.cli import batch_showing
    from zfd.layouts.fitting import LayoutChoice

    if sbatch and not slurm:
        raise ZfdError("--sbatch goes with --slurm")
    on_cluster = cluster.sbatch_options(sbatch or []) if slurm else None
    if groups:  # refused now, and not after hours of tracking
        from zfd.statistics.groups import read_groups

        read_groups(groups)
    settings = Settings(assay=assay, bin_s=bin or Settings.bin_s, raw=raw, start_s=start, end_s=end)
    overrides = Overrides(
        threshold=threshold, min_area_px=min_area, max_area_px=max_area, polarity=polarity
    )
    tracking = Tracking(LayoutChoice(layout, fish, overrides, width_cm), fps, duration)
    every = find_jobs(folder, out, tracking)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    try:
        with claimed(out):
            outcomes, superseded = running.resume(every, out)
            if left := [job for job in every if job not in outcomes]:
                work = left, tracking, out.absolute(), jobs
                news = (
                    cores.run_on_cores(*work)
                    if on_cluster is None
                    else cluster.run_on_cluster(*work, on_cluster)
                )
                with batch_showing.progress(left, len(outcomes), superseded, out) as show:
                    outcomes |= running.track_all(news, show)
            outcomes = {job: outcomes[job] for job in every}
            study = running.analyse_all(outcomes, out, settings, groups)
    except KeyboardInterrupt:
        typer.echo("zfd: stopped; the same command goes on from the finished videos", err=True)
        raise typer.Exit(INTERRUPTED) from None
    batch_showing.show_end(outcomes, study, out)
    if failed := sum(bool(outcome.error) for outcome in outcomes.values()):
        raise ZfdError(
            f"{failed} of {len(every)} videos failed; {out / running.VIDEOS_FILE} says why"
        )
