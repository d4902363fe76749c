"""From samples of a source to a layout with its fish counted and a calibration."""

from typing import NamedTuple

import numpy as np
from msgspec import structs

from zfd.core.arrays import Array, Grey
from zfd.core.errors import ZfdError
from zfd.identity.assignment import assign_fish
from zfd.identity.crops import NO_CHROMA, Scenery
from zfd.identity.sampling import Sampler
from zfd.layouts.accounting import Accountant
from zfd.layouts.checks import check_shapes
from zfd.layouts.fitting import LayoutChoice
from zfd.layouts.geometry import label_arenas
from zfd.layouts.model import Layout
from zfd.layouts.presets.catalogue import Preset
from zfd.store.header import Measured
from zfd.tracking import filters
from zfd.tracking.background import Background, to_grey
from zfd.tracking.body import DARK
from zfd.tracking.calibration import Calibration, calibrate
from zfd.tracking.segmenter import Segmenter
from zfd.tracking.sightings import gather_blobs
from zfd.tracking.tracker import Tracker

FISH_MASSES = 2.0
"""A blob within this factor of a fish's mass shows where there is water."""
CROWDED_SHARE = 0.6
"""Stimulus fish are in more samples than this, and a passing reflection is in fewer."""


class Prepared(NamedTuple):
    """`estimated` says that some arena's number of fish was not given."""

    layout: Layout
    calibration: Calibration | None
    estimated: bool


def first_shown(samples: list[Grey]) -> Grey:
    """Return the picture that a user would draw on: the first that is not blank."""
    spreads = np.array([np.ptp(sample[::8, ::8]) for sample in samples])
    return samples[int(np.argmax(spreads >= spreads.max() / 4))]


def fit_layout(choice: LayoutChoice, samples: list[Grey]) -> Layout:
    """Fit a layout to samples. An assay's tank is sought in the empty scene, around the fish."""
    picture, preset = first_shown(samples), choice.load()
    if not isinstance(preset, Preset):
        return choice.fit(picture)
    everywhere = np.zeros(picture.shape, np.int16)
    found = calibrate(samples, everywhere, [choice.fish], choice.overrides)
    if found is None:
        return choice.fit(picture)
    background, segmenter = Background(found.ground, found.contrast), Segmenter(everywhere)
    sightings = []
    for sample in samples:
        frame, most = (
            filters.smooth(sample, found.smoothing_px),
            None if preset.stimulus else choice.fish,
        )
        blobs = gather_blobs([frame], background, segmenter, choice.overrides, most)
        blobs = blobs[np.abs(np.log(blobs["mass"] / found.body.mass)) < np.log(FISH_MASSES)]
        sightings.append(np.column_stack([blobs["x"], blobs["y"]]))
    own, others = _part_stimulus(sightings, preset, choice.fish)
    return choice.fit(to_grey(found.ground), (own[:, 0], own[:, 1]), (others[:, 0], others[:, 1]))


def _part_stimulus(sightings: list[Array], preset: Preset, fish: int | None) -> tuple[Array, Array]:
    """Where samples show too many fish, take those nearest to the stimulus's side for it."""
    crowded = [each for each in sightings if fish and len(each) > fish]
    if len(crowded) <= CROWDED_SHARE * len(sightings):
        return np.concatenate([each[:fish] for each in sightings]), np.empty((0, 2))
    towards = {"left": (-1, 0), "right": (1, 0), "top": (0, -1), "bottom": (0, 1)}[preset.start]
    ranked = [each[(each @ towards).argsort()] for each in crowded]
    return np.concatenate([r[:fish] for r in ranked]), np.concatenate([r[fish:] for r in ranked])


def prepare(choice: LayoutChoice | Layout, samples: list[Grey]) -> Prepared:
    """Fit the layout to the picture and measure the fish."""
    layout = choice if isinstance(choice, Layout) else fit_layout(choice, samples)
    given = [arena.fish for arena in layout.arenas]
    calibration = calibrate(samples, label_arenas(layout)[0], given, layout.tracking)
    if None not in given:
        return Prepared(layout, calibration, False)
    if calibration is None or not sum(calibration.fish):
        raise ZfdError("no fish could be seen to count; give their number with --fish")
    counted = zip(layout.arenas, calibration.fish, strict=True)
    layout = structs.replace(layout, arenas=tuple(structs.replace(a, fish=n) for a, n in counted))
    check_shapes(layout)
    return Prepared(layout, calibration, True)


def measured(calibration: Calibration) -> Measured:
    """Return a calibration's figures, for the record."""
    contrast, body = calibration.contrast, calibration.body
    levels = contrast.usual_levels()
    return Measured(
        polarity="dark" if contrast.sign == DARK else "light",
        contrast=round(levels, 1),
        threshold=round(max(contrast.share * levels, contrast.floor), 1),
        noise=round(calibration.noise, 2),
        smoothing_px=calibration.smoothing_px,
        length_px=round(body.length_px, 1),
        area_px=round(body.area_px, 1),
    )


def warm_up(identity: bool = True) -> None:
    """Track a tiny scene through a nudge and a change of light, so that no kernel loads later."""
    texture = np.random.default_rng(0).integers(170, 220, (12, 16), np.uint8)
    frames = [np.kron(texture, np.ones((8, 8), np.uint8)) for _ in range(8)]
    for step, frame in enumerate(frames):
        frame[20 + 7 * step : 24 + 7 * step, 50:66] = 40
    layout, calibration, _ = prepare(LayoutChoice(fish=1), frames)
    tracker = Tracker(layout, calibration)
    for step, frame in enumerate([frames[0], np.roll(frames[1], 3, 1) // 2]):
        rows = tracker.step(frame, step, float(step)).tracks
    Accountant(layout).add_frame(0, 0.0, rows)
    if identity and tracker.scene:
        sampler, ground = Sampler([0]), tracker.scene.background.ground
        sampler.follow(rows, 0, 0.0, 16.0, True)
        sampler.cut(
            Scenery(frames[0], NO_CHROMA, ground, 0, 0, 1.0, 0.5, 50.0, 1.0), rows, 16.0, "crop"
        )
        assign_fish(sampler.take().tracklets, np.zeros((1, 2)), 1)
