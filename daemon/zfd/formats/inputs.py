"""From the paths that a user gives to tracked inputs, each with a name of its own."""

import mimetypes
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np
from msgspec import structs
from natsort import natsorted

from zfd.core.arrays import Array, Grey
from zfd.core.errors import ZfdError
from zfd.core.rows import Block
from zfd.core.timing import NOMINAL_FPS
from zfd.core.trace import Trace
from zfd.formats.placing import place_traces
from zfd.formats.reading import read_traces
from zfd.formats.tracked import Tracked
from zfd.layouts.fitting import LayoutChoice, refit
from zfd.layouts.model import Layout
from zfd.layouts.scaling import scaled
from zfd.store.header import HEADER_FILE, SCENE_FILE
from zfd.store.recording import Recording

FITTING_S = 600.0
"""A preset is fitted to a recording's scene and to this much of its positions."""


def open_inputs(
    paths: Iterable[Path],
    layout_name: str | None = None,
    fps: float | None = None,
    width_cm: float | None = None,
) -> Iterator[Tracked]:
    """Open recordings, folders of them, and traces. `fps` times the inputs that have no clock."""
    choice = LayoutChoice(layout_name, width_cm=width_cm)
    choice.load()
    found = [each for path in paths for each in _recordings_in(path) or [path]]
    for place, count in Counter(path.resolve() for path in found).items():
        if count > 1:
            raise ZfdError(f"{place} is given {count} times")
    for path in found:
        if path.is_file() and (mimetypes.guess_type(path)[0] or "").startswith("video/"):
            raise ZfdError(f"{path} is a video; track it first, with `zfd record` or `zfd batch`")
    stems = Counter(_stem(path) for path in found)
    prefixes = {p: f"{p.absolute().parent.name}/" * (stems[_stem(p)] > 1) for p in found}
    recordings = [path for path in found if _is_recording(path)]
    files = [path for path in found if not _is_recording(path)]

    def traces() -> Iterator[Trace]:
        # The files of one trial's animals are joined if they are read together.
        for (prefix, _), paths in groupby(files, lambda path: (prefixes[path], path.parent)):
            yield from (replace(t, name=prefix + t.name) for t in read_traces(*paths))

    def inputs() -> Iterator[Tracked]:
        for path in recordings:
            name = prefixes[path] + _stem(path)
            yield from tracked_setups(Recording(path), name, choice, fps)
        yield from place_traces(traces(), choice, fps)

    used: Counter[str] = Counter()
    for each in inputs():
        name = each.name.encode(errors="replace").decode()
        used[name] += 1
        yield replace(each, name=f"{name} ({used[name]})" if used[name] > 1 else name)


def tracked_setups(
    recording: Recording, name: str, choice: LayoutChoice | None = None, fps: float | None = None
) -> Iterator[Tracked]:
    """Yield one input for each layout that a recording has had."""
    spans_s = recording.spans_s()
    if not spans_s:
        raise ZfdError(f"{recording.folder} has no frames")
    scene = _scene(recording)
    for index, span_s in spans_s.items():
        titled = f"{name} (layout {index + 1})" if len(spans_s) > 1 else name
        tracked = _tracked_setup(recording, index, titled, span_s, scene)
        if fps and not tracked.timed:
            tracked = _timed(tracked, fps)
        if choice:
            tracked = replace(tracked, layout=_other_layout(tracked, choice))
        yield tracked


def _is_recording(path: Path) -> bool:
    return (path / HEADER_FILE).is_file()


def _recordings_in(path: Path) -> list[Path]:
    if _is_recording(path) or not path.is_dir():
        return []
    return natsorted(child for child in path.iterdir() if _is_recording(child))


def _stem(path: Path) -> str:
    return path.resolve().name if path.is_dir() else path.stem


def _scene(recording: Recording) -> Grey:
    path = recording.folder / SCENE_FILE
    content = np.fromfile(path, np.uint8)
    scene: Array | None = cv2.imdecode(content, cv2.IMREAD_GRAYSCALE) if content.size else None
    if scene is None:
        raise ZfdError(f"{path} is damaged")
    return scene


def _tracked_setup(
    recording: Recording, index: int, name: str, span_s: tuple[float, float], scene: Grey
) -> Tracked:
    header, layout = recording.header, recording.layouts[index]
    setup = header.setups[index]

    def read(start_s: float, end_s: float) -> Iterator[Block]:
        if header.timed:
            start_s, end_s = max(start_s, span_s[0]), min(end_s, np.nextafter(span_s[1], np.inf))
        return (block for at, block in recording.blocks(start_s, end_s) if at == index)

    return Tracked(
        name=name, tool=f"zfd {header.zfd_version}", layout=layout, timed=header.timed,
        first_s=span_s[0], last_s=span_s[1], read=read, names=recording.names,
        fish_names=tuple(natsorted(recording.fish_names())), first_track=setup.first_track,
        scene=scene if scene.shape[::-1] == layout.size_px else None,
        length_px=setup.measured.length_px if setup.measured else None, recording=recording,
        measured=setup.measured,
    )  # fmt: skip


def _timed(tracked: Tracked, fps: float) -> Tracked:
    """Give a recording of images its clock."""

    def read(start_s: float, end_s: float) -> Iterator[Block]:
        for block in tracked.blocks():
            frames = block.frames.copy()
            frames["time_s"] = frames["frame"] / fps
            if (part := block._replace(frames=frames).between(start_s, end_s)).frames.size:
                yield part

    first_s, last_s = (round(s * NOMINAL_FPS) / fps for s in (tracked.first_s, tracked.last_s))
    return replace(tracked, read=read, timed=True, first_s=first_s, last_s=last_s)


def _other_layout(tracked: Tracked, choice: LayoutChoice) -> Layout:
    """Return other zones for a recording's arenas. The recorded scale holds if none is given."""
    recorded, name = tracked.layout, choice.name
    if name is None or name.lower() == recorded.name:
        layout = scaled(recorded, choice.width_cm)
    elif Path(name).is_file():
        layout = scaled(refit(Path(name), recorded), choice.width_cm)
    else:
        assert recorded.size_px
        span_s = (tracked.first_s, tracked.first_s + FITTING_S) if tracked.timed else ()
        rows = np.concatenate([block.tracks.ravel() for block in tracked.blocks(*span_s)])
        seen = rows["x_px"], rows["y_px"]
        fitted = (
            choice.fit_positions(*seen, recorded.size_px)
            if tracked.scene is None
            else choice.fit(tracked.scene, seen)
        )
        if len(fitted.arenas) != len(recorded.arenas):
            raise ZfdError(
                f"{tracked.name} was tracked in {len(recorded.arenas)} arena(s), and {name} has"
                f" {len(fitted.arenas)}; record it again with --layout {name}"
            )
        pairs = zip(fitted.arenas, recorded.arenas, strict=True)
        layout = structs.replace(
            fitted, arenas=tuple(structs.replace(new, fish=old.fish) for new, old in pairs)
        )
    return structs.replace(layout, px_per_cm=layout.px_per_cm or recorded.px_per_cm)
