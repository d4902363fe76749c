"""One trace from the files or sheets that each hold one of its animals."""

from collections import Counter
from dataclasses import replace

import numpy as np

from zfd.core.errors import ZfdError
from zfd.core.trace import Trace
from zfd.formats.tools.samples import Part, check_size, safe_name

SAME_TIME_S = 0.002


def join_parts(parts: list[Part]) -> list[Trace]:
    """Join the animals of each trial. Trials that share a file are named after arena or sheet."""
    trials: dict[object, list[Part]] = {}
    copies: Counter[object] = Counter()
    for index, part in enumerate(parts):
        trial = part.trace.tool, part.trial or index
        trials.setdefault((trial, copies[trial, part.animal]), []).append(part)
        copies[trial, part.animal] += 1
    traces = [_joined(group) for group in trials.values()]
    names = Counter(trace.name for trace in traces)
    places = Counter((trace.name, trace.arena) for trace in traces)
    for index, (first, *_) in enumerate(trials.values()):
        trace = traces[index]
        place = trace.arena if places[trace.name, trace.arena] == 1 else safe_name(first.sheet)
        if names[trace.name] > 1 and place:
            traces[index] = replace(trace, name=f"{trace.name} {place}")
    return traces


def _joined(parts: list[Part]) -> Trace:
    traces = [part.trace for part in parts]
    first = traces[0]
    if len(traces) == 1:
        return first
    name = first.name
    if any(trace.name != name for trace in traces):
        name = name.removesuffix(parts[0].animal).rstrip(" _-") or name
    frames = np.unique(np.concatenate([trace.frames for trace in traces]))
    check_size(len(frames), len(traces))
    x, y = np.full((2, len(frames), len(traces)), np.nan)
    times_s = np.full(len(frames), np.nan)
    for column, trace in enumerate(traces):
        rows = frames.searchsorted(trace.frames)
        x[rows, column], y[rows, column] = trace.x[:, 0], trace.y[:, 0]
        own_s = times_s[rows] if trace.times_s is None else trace.times_s
        seen = np.isfinite(trace.x[:, 0])
        if trace.unit != first.unit or (np.abs(own_s - times_s[rows])[seen] > SAME_TIME_S).any():
            raise ZfdError(f"{first.name} and {trace.name} disagree in their times or units")
        times_s[rows] = np.where(seen | np.isnan(times_s[rows]), own_s, times_s[rows])
    known = np.isfinite(times_s)
    return replace(
        first,
        name=name,
        frames=frames,
        times_s=np.interp(frames, frames[known], times_s[known]) if known.any() else None,
        x=x,
        y=y,
        animals=tuple(trace.animals[0] for trace in traces),
        notes=tuple(dict.fromkeys(note for trace in traces for note in trace.notes)),
    )
