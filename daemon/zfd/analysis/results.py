"""What is kept of each input once it is measured, and what its reader must be told."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from zfd.analysis.measuring import measure
from zfd.analysis.quality import GOOD_FOUND_SHARE, ArenaQuality
from zfd.analysis.settings import Settings, Thresholds
from zfd.analysis.tables import Tables, tabulate
from zfd.analysis.timing import Timing
from zfd.core.arrays import Array, Grey
from zfd.core.words import some, spoken_seconds
from zfd.formats.placing import arenas_at
from zfd.formats.tracked import Tracked
from zfd.layouts.geometry import NO_ARENA
from zfd.layouts.model import Assay, Layout

SCENE_PX = 900
OUTSIDE_SHARE = 0.05
SAME_LENGTH_SHARE = 0.05


@dataclass(frozen=True, kw_only=True)
class Result:
    """`path_px` is shaped (2, times, fish), and `scene` may be smaller than the picture."""

    name: str
    tool: str
    notes: tuple[str, ...]
    passed_over: tuple[str, ...]
    layout: Layout
    assay: Assay | None
    limits: Thresholds
    length_known: bool
    in_cm: bool
    timing: Timing
    tables: Tables
    quality: list[ArenaQuality]
    path_s: Array
    path_px: Array
    scene: Grey | None

    @property
    def unit(self) -> str:
        """The unit of length."""
        return "cm" if self.layout.px_per_cm else "px"

    @property
    def duration_s(self) -> float:
        """The length of the window."""
        return float(self.timing.bins_s[-1] - self.timing.bins_s[0])


def analyse_input(tracked: Tracked, settings: Settings) -> Result:
    """Measure one input, and let go of its rows."""
    measures, scene = measure(tracked, settings), tracked.scene
    if scene is not None and (shrink := SCENE_PX / max(scene.shape)) < 1:
        scene = np.asarray(
            cv2.resize(scene, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        )
    used = [label is not None for label in measures.labels]
    return Result(
        name=tracked.name, tool=tracked.tool, notes=tracked.notes, layout=tracked.layout,
        assay=measures.assay, limits=measures.limits, timing=measures.timing,
        passed_over=tracked.passed_over,
        length_known=bool(tracked.length_px or settings.body_length), in_cm=tracked.in_cm,
        tables=tabulate(tracked.name, measures), quality=measures.quality, scene=scene,
        path_s=measures.path_s - measures.timing.zero_s, path_px=measures.path_px[..., used],
    )  # fmt: skip


def cautions(results: list[Result]) -> list[str]:
    """Return what could mislead a reader of the tables, each kind once."""
    found: dict[str, list[str]] = {}
    for result in results:
        for caution, who in _cautions(result):
            found.setdefault(caution, []).append(who)
    said = [f"{caution}: {some(whos)}." for caution, whos in found.items()]
    if passed := [
        name for names in dict.fromkeys(r.passed_over for r in results) for name in names
    ]:
        said.append(
            f"No positions were recognised in these, which were passed over: {some(passed)}."
        )
    readings = Counter(tool for tool, _ in {(r.tool, r.notes[0]) for r in results if r.notes})
    if uneven := [tool for tool, count in readings.items() if count > 1]:
        said.append(f"The {some(uneven)} files do not all follow one body point; see the methods.")
    if unscaled := [result.name for result in results if result.unit == "px"]:
        which = f" for {some(unscaled)}" * (len(unscaled) < len(results))
        said.append(f"Lengths are in pixels{which}; for cm, give --px-per-cm or --width-cm.")
    durations_s = [result.duration_s for result in results]
    if min(durations_s) < (1 - SAME_LENGTH_SHARE) * max(durations_s):
        span = " to ".join(spoken_seconds(round(pick(durations_s), 1)) for pick in (min, max))
        said.append(f"The inputs last from {span}, so their totals are not comparable; see --end.")
    return said


def _cautions(result: Result) -> Iterator[tuple[str, str]]:
    summary, name = result.tables.summary, result.name
    who = result.tables.features["name"]
    seen = 1 - summary["missing_s"] / summary["duration_s"]
    kinds = {
        "Never seen, so with no measures": seen < 1e-9,
        f"Seen under {GOOD_FOUND_SHARE:.0%} of the time, so totals run low": seen.between(
            1e-9, GOOD_FOUND_SHARE, "left"
        ),
        "Never moved, and may be dead or no fish": summary[f"distance_{result.unit}"] == 0,
    }
    if "quality_named_share" in summary:
        unsure = summary["quality_named_share"] < GOOD_FOUND_SHARE
        kinds[
            f"Named under {GOOD_FOUND_SHARE:.0%} of the time, and otherwise followed by track"
        ] = unsure
    for caution, rows in kinds.items():
        yield from ((caution, each) for each in who[rows])
    homes = np.concatenate(list(arenas_at(result.layout, *result.path_px)))
    if len(homes) and (outside := (homes == NO_ARENA).mean()) > OUTSIDE_SHARE:
        yield "Positions lie outside the layout's arenas", f"{name} ({outside:.0%})"
    if result.assay in ("sleep", "light-response") and not result.timing.phases:
        yield "No change of light shows, so there are no phases (give them with --dark)", name
    if any(arena.problems for arena in result.quality):
        yield "The tracking has problems, which the report lists", name
