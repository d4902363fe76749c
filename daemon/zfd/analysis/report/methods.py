"""The paragraph for a paper's methods, with the values that were used."""

import math
from collections.abc import Callable
from importlib.metadata import version

from zfd.analysis.motion.shoals import SAMPLE_S, SEEN_SHARE
from zfd.analysis.motion.steps import BRIEF_GAP_S, NOISE_SIGMAS
from zfd.analysis.results import Result
from zfd.analysis.settings import SMOOTHING_S, Settings
from zfd.core.words import some, spoken_seconds


def methods(results: list[Result], settings: Settings) -> str:
    """A value that differs between inputs is given as its range."""

    def length(pixels: Callable[[Result], float], per: str = "") -> str:
        by_unit: dict[str, list[float]] = {}
        for result in results:
            by_unit.setdefault(result.unit, []).append(
                pixels(result) / (result.layout.px_per_cm or 1)
            )
        return " or ".join(f"{_range(values)} {unit}{per}" for unit, values in by_unit.items())

    tools = some(dict.fromkeys(result.tool for result in results))
    fish = sum(len(result.tables.summary) for result in results)
    said = [
        f"Positions of {fish} fish in {len(results)} input(s), tracked by {tools}, were analysed"
        f" with zfd {version('zfd')}.",
        *dict.fromkeys(note for result in results for note in result.notes),
        *_setting(results, settings),
    ]
    if settings.raw:
        said.append("Positions were not filtered, and zones had no exit margin.")
    else:
        noise = (
            f", or {NOISE_SIGMAS:g} standard deviations of the tracking noise where that was more"
        )
        margin = length(lambda r: r.layout.arenas[0].exit_margin_px())
        said += [
            f"Positions were averaged over {SMOOTHING_S:g} s and held until the fish had moved"
            f" {length(lambda r: r.limits.min_move_px)}{noise * (not settings.min_move)}.",
            f"A zone visit ended once the fish was {margin} outside the zone."
            * any(arena.zones for result in results for arena in result.layout.arenas),
            "A jump faster than any fish can swim added no distance."
            * any(math.isfinite(result.limits.leap_px) for result in results),
        ]
    guessed = (
        ""
        if all(r.length_known for r in results)
        else " (estimated from the arena's size where not measured)"
    )
    said += [
        "Time in which a fish was not seen added no distance, zone time or sleep; a bout outlasted"
        f" a gap of up to {BRIEF_GAP_S:g} s.",
        f"The body length was {length(lambda r: r.limits.length_px)}{guessed}.",
        f"Moving lasted from passing {length(lambda r: r.limits.start_px_s, '/s')} until"
        f" falling below {length(lambda r: r.limits.stop_px_s, '/s')}.",
        f"Freezing was under {length(lambda r: r.limits.freeze_px_s, '/s')} for at least"
        f" {settings.freeze_s:g} s, darting was over {length(lambda r: r.limits.dart_px_s, '/s')},"
        f" and sleep was at least {settings.sleep_s:g} s without movement, in a sliding window.",
        f"A sharp turn was {settings.turn_deg:g}° or more in {settings.turn_s:g} s while moving.",
    ]
    if any("polarisation" in result.tables.summary for result in results):
        said.append(
            f"Shoals were measured every {SAMPLE_S:g} s, when at least {SEEN_SHARE:.0%} of their"
            " fish were seen."
        )
    if any(result.timing.phases for result in results):
        origin = "the schedule given" if settings.dark_s else "the brightness of the picture"
        said.append(
            f"Light and dark phases came from {origin}. The response to a change was the mean speed"
            f" in the {settings.response_s:g} s after it, less that in as long before it."
        )
    return " ".join(filter(None, said))


def _setting(results: list[Result], settings: Settings) -> list[str]:
    layouts = [result.layout for result in results]
    said = []
    if names := dict.fromkeys(layout.name for layout in layouts if layout.name):
        said.append(f"The layout was {some(names)}.")
    if scales := [r.layout.px_per_cm for r in results if r.layout.px_per_cm and not r.in_cm]:
        said.append(f"The scale was {_range(scales)} pixels per cm.")
    if any(result.unit == "px" for result in results):
        said.append("Where there was no scale, lengths are in pixels.")
    if settings.fps:
        said.append(f"Inputs with no clock were taken at {settings.fps:g} frames/s.")
    origin = (
        f"change of light number {settings.from_light}"
        if settings.from_light
        else "the first frame"
    )
    end = "the end" if settings.end_s is None else spoken_seconds(settings.end_s)
    said.append(
        f"Time counted from {origin}; the window ran from {spoken_seconds(settings.start_s or 0)}"
        f" to {end}, in bins of {spoken_seconds(settings.bin_s)}."
    )
    return said


def _range(values: list[float]) -> str:
    return " to ".join(dict.fromkeys(f"{float(f'{pick(values):.3g}'):g}" for pick in (min, max)))
