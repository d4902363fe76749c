"""zfd analyze"""

from pathlib import Path
from typing import Annotated, Any

import typer

from zfd.cli import analysis_options as own
from zfd.cli import options
from zfd.cli.scale_options import WidthCm


def analyze(
    inputs: Annotated[
        list[Path], typer.Argument(help="Recordings or other tools' files, or folders of them.")
    ],
    out: options.ReportFolder,
    layout: options.LayoutName = None,
    assay: own.AssayName = None,
    fps: Annotated[
        float | None, options.number_option("Frames a second, for inputs with no times.", 1e5)
    ] = None,
    bin: own.Bin = None,
    groups: own.Groups = None,
    raw: own.Raw = False,
    px_per_cm: own.PxPerCm = None,
    width_cm: WidthCm = None,
    start: own.Start = None,
    end: own.End = None,
    from_light: own.FromLight = None,
    dark: own.Dark = None,
    cycle: own.Cycle = None,
    body_length: own.BodyLength = None,
    min_move: own.MinMove = None,
    start_speed: own.StartSpeed = None,
    stop_speed: own.StopSpeed = None,
    freeze_speed: own.FreezeSpeed = None,
    freeze_time: own.FreezeTime = None,
    dart_speed: own.DartSpeed = None,
    sleep_time: own.SleepTime = None,
    turn_angle: own.TurnAngle = None,
    turn_time: own.TurnTime = None,
    response_time: own.ResponseTime = None,
) -> None:
    """Turn tracks into a paper's tables, figures and report.

    Example: zfd analyze run1 run2 --layout novel-tank --width-cm 28 --out results
    """
    from zfd.analysis.settings import Settings
    from zfd.analysis.study import analyse

    given: dict[str, Any] = dict(  # noqa: C408
        layout=layout, assay=assay, fps=fps, bin_s=bin, raw=raw, px_per_cm=px_per_cm,
        width_cm=width_cm, start_s=start, end_s=end, from_light=from_light, cycle_s=cycle,
        dark_s=tuple(map(own.read_span, dark or ())), body_length=body_length, min_move=min_move,
        start_speed=start_speed, stop_speed=stop_speed, freeze_speed=freeze_speed,
        freeze_s=freeze_time, dart_speed=dart_speed, sleep_s=sleep_time, turn_deg=turn_angle,
        turn_s=turn_time, response_s=response_time,
    )  # fmt: skip
    settings = Settings(**{key: value for key, value in given.items() if value is not None})
    with options.output_folder(out):
        study = analyse(inputs, out, settings, groups)
    for caution in study.cautions:
        typer.echo(f"Warning: {caution}", err=True)
    fish, count = len(study.tables.summary), len(study.results)
    typer.echo(f"Analysed {fish} fish in {count} input(s). Wrote {out / 'report.html'}")
